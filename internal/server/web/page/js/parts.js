// The pieces that views are made of.

import { h } from './dom.js';
import { ago, date, number } from './format.js';
import { notices } from './notices.js';
import { hubText } from './quotes.js';
import { redraw } from './state.js';

// panel is a titled region. Aside goes at the far end of its heading.
export function panel(title, { count, aside, class: kind } = {}, ...content) {
  return h(
    'section.panel',
    { key: title, class: kind, 'aria-label': title },
    h('header', null, h('h2', null, title, count > 0 && h('span.count', null, number(count))), aside),
    content,
  );
}

// empty stands for a list with nothing in it, and says what to do.
export const empty = (title, ...advice) =>
  h('div.empty', null, h('p.lead', null, title), advice.length > 0 && h('p', null, advice));

// pending stands for an answer that has not come.
export const pending = ({ error }) =>
  h('p.pending', { role: 'status', 'aria-busy': !error }, error ? hubText(error) : 'Loading…');

export const code = (text) => h('code', null, text);
export const tag = (text, tone = text) => h('span.tag', { 'data-tone': tone }, text);
const dated = ({ target }) => {
  target.title = date(target.dateTime);
};
export const when = (time) => h('time', { datetime: time, onmouseenter: dated }, ago(time));

// spelled shows the characters that take no room or reorder their neighbours, with which
// what the person is asked to allow could pass for something else.
export const spelled = (text) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

export const facts = (...pairs) =>
  h(
    'dl.facts',
    null,
    pairs
      .filter((p) => p?.[1])
      .map(([name, value]) => h('div', { key: name }, h('dt', null, name), h('dd', null, value))),
  );

// filter is a search field, which "/" moves to.
export function filter(label, value, changed) {
  return h('input.filter', {
    type: 'search',
    placeholder: label,
    'aria-label': label,
    value,
    oninput: (e) => {
      changed(e.target.value);
      redraw();
    },
  });
}

// matchesFilter reports whether some texts have what is typed in a filter. It is one phrase, quoted or not.
export const matchesFilter = (typed, texts) => comparable(texts.join(' ')).includes(comparable(typed));

const comparable = (text) => text.toLowerCase().replace(/["“”]/g, '').replace(/\s+/g, ' ').trim();

// sheet is a dialog. It is open for as long as it is drawn.
export function sheet(title, close, ...content) {
  return h(
    'dialog.sheet',
    {
      key: title,
      'aria-label': title,
      onclose: close,
      onmousedown: (e) => e.target === e.currentTarget && e.target.close(),
      after: (el, fresh) => {
        if (!fresh) return;
        el.showModal();
        el.querySelector('textarea')?.focus();
      },
    },
    h(
      'div.inside',
      null,
      h(
        'header',
        null,
        h('h2', null, title),
        h('button.quiet', { type: 'button', onclick: (e) => e.target.closest('dialog').close() }, 'Close'),
      ),
      content,
      notices(),
    ),
  );
}
