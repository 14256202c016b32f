// The Land button, which runs huddle land on the hub's machine, and the output of that.

import { button } from '../actions.js';
import { use } from '../api.js';
import { h } from '../dom.js';
import { redraw, state } from '../state.js';
import { jobPanel } from './job.js';

let running = false;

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
  return h('div.aside', { title }, button(label, 'land', 'land/start', body, 'primary'));
}

export function landingPanel() {
  const latest = landing()?.latest;
  if (!latest) return null;
  const stop = button('Stop', 'land/stop', 'land/stop', { started: latest.started });
  return jobPanel('Landing', latest, { kind: 'landing', refused: 'not all landed', stop });
}
