// The Land button, which runs huddle land on the hub's machine, and the output of that.

import { button } from '../actions.js';
import { use } from '../api.js';
import { h } from '../dom.js';
import { panel, tag, when } from '../parts.js';
import { redraw, state } from '../state.js';

let running = false;
let closed = ''; // the start of the landing whose output the person has closed
let following = true;

// landing returns what the hub says of landing, or nothing for a member, who has no checkout on its machine.
function landing() {
  if (state.session.member) return undefined;
  const { data } = use('land', {}, { every: running ? 250 : 3000, rev: running });
  const wasRunning = running;
  running = data?.latest?.state === 'running';
  if (running !== wasRunning) redraw(); // which asks at the new pace
  return data;
}

// landButton lands the person's own work that is ready, given the board's rows.
export function landButton(work) {
  const ready = work.filter((w) => w.state === 'ready' && (w.member ?? '') === state.you).map((w) => w.branch);
  const data = landing();
  if (!data?.available || running || ready.length === 0) return null;
  const label = `Land ${ready.length} ready${data.untested ? ', untested' : ''}`;
  const title = data.untested ? 'To test each landing, run huddle init --test' : `Tests: ${data.commands.join('; ')}`;
  const body = { started: data.latest?.started, branches: ready.sort() }; // a change of either renews the button
  return h('span.land', { title }, button(label, 'land', 'land/start', body, 'primary'));
}

export function landingPanel() {
  const latest = landing()?.latest;
  if (!latest || latest.started === closed) return null;
  const close = () => {
    closed = latest.started;
    redraw();
  };
  const aside = h(
    'span.land',
    null,
    latest.state === 'refused' ? tag('not all landed', 'failed') : tag(latest.state),
    when(latest.started),
    running
      ? button('Stop', 'land/stop', 'land/stop', { started: latest.started })
      : h('button.quiet', { type: 'button', onclick: close }, 'Close'),
  );
  const output = h(
    'pre.land-output',
    {
      key: latest.started,
      tabindex: 0,
      role: 'log',
      'aria-label': 'Output of huddle land',
      'aria-live': 'off',
      onscroll: ({ target: el }) => {
        following = el.scrollHeight - el.scrollTop - el.clientHeight < 30;
      },
      after: (el, fresh) => {
        if (following || fresh) el.scrollTop = el.scrollHeight;
      },
    },
    latest.output || 'Starting…',
  );
  return panel('Landing', { aside }, output);
}
