// A command that the hub runs for the person, with its output as it comes.

import { h } from '../dom.js';
import { viewButton } from '../more.js';
import { panel, tag, when } from '../parts.js';
import { state } from '../state.js';

const scrolledBack = new Set(); // the starts of the jobs whose output the person is reading further up

// jobPanel shows a job, which is {started, state, output}, until the person closes it. A team has one job of
// each kind. Refused is what to call that state, and stop is the button that ends the job.
export function jobPanel(title, job, { kind, refused, stop }) {
  const closedKey = `huddle.closed ${kind} ${state.team}`; // in the storage, or each new page would show it again
  if (localStorage.getItem(closedKey) === job.started) return null;
  const running = job.state === 'running';
  const aside = h(
    'div.aside',
    null,
    job.state === 'refused' ? tag(refused, 'failed') : tag(job.state),
    when(job.started),
    running ? stop : viewButton('Close', () => localStorage.setItem(closedKey, job.started), 'quiet'),
  );
  const onscroll = ({ target: el }) => {
    if (el.scrollHeight - el.scrollTop - el.clientHeight < 30) scrolledBack.delete(job.started);
    else scrolledBack.add(job.started);
  };
  const after = (el, fresh) => {
    if (fresh || !scrolledBack.has(job.started)) el.scrollTop = el.scrollHeight;
  };
  const props = { key: job.started, tabindex: 0, role: 'log', 'aria-label': 'Output', 'aria-live': 'off' };
  const output = job.output || (running ? 'Starting…' : 'It printed nothing.');
  return panel(title, { aside }, h('pre.output', { ...props, onscroll, after }, output));
}
