// A command that the hub runs for the person, with its output as it comes.

import { h } from '../dom.js';
import { viewButton } from '../more.js';
import { panel, tag, when } from '../parts.js';

const closed = new Set(); // the starts of the jobs whose panels the person has closed
const scrolledBack = new Set(); // and of those whose output they are reading further up

// jobPanel shows a job, which is {started, state, output}, until the person closes it. Refused is what to
// call that state, and stop is the button that ends the job.
export function jobPanel(title, job, { refused, stop }) {
  if (closed.has(job.started)) return null;
  const aside = h(
    'div.aside',
    null,
    job.state === 'refused' ? tag(refused, 'failed') : tag(job.state),
    when(job.started),
    job.state === 'running' ? stop : viewButton('Close', () => closed.add(job.started), 'quiet'),
  );
  const onscroll = ({ target: el }) => {
    if (el.scrollHeight - el.scrollTop - el.clientHeight < 30) scrolledBack.delete(job.started);
    else scrolledBack.add(job.started);
  };
  const after = (el, fresh) => {
    if (fresh || !scrolledBack.has(job.started)) el.scrollTop = el.scrollHeight;
  };
  const props = { key: job.started, tabindex: 0, role: 'log', 'aria-label': 'Output', 'aria-live': 'off' };
  return panel(title, { aside }, h('pre.output', { ...props, onscroll, after }, job.output || 'Starting…'));
}
