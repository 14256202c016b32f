// The short message at the foot of the page.

import { h } from './dom.js';
import { hubText } from './quotes.js';
import { redraw } from './state.js';

let notice = null;

// showNotice shows a message for a while.
export function showNotice(text, tone = 'done') {
  const mine = { text, tone };
  notice = mine;
  redraw();
  setTimeout(
    () => {
      if (notice === mine) notice = null;
      redraw();
    },
    tone === 'failed' ? 12_000 : 4000,
  );
}

export const notices = () =>
  h('div.notices', { role: 'status' }, notice && h('p.notice', { 'data-tone': notice.tone }, hubText(notice.text)));
