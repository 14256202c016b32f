// The pieces that views are made of.

import { ask, refresh } from './api.js';
import { h } from './dom.js';
import { ago, date, number } from './format.js';
import { redraw, state } from './state.js';

// panel is a titled region. Aside goes at the far end of its heading.
export function panel(title, { count, aside, class: kind } = {}, ...content) {
  return h('section.panel', { key: title, class: kind, 'aria-label': title },
    h('header', null, h('h2', null, title, count > 0 && h('span.count', null, number(count))), aside),
    content);
}

// empty stands for a list with nothing in it, and says what to do.
export const empty = (title, ...advice) => h('div.empty', null, h('p.lead', null, title), advice.length > 0 && h('p', null, advice));

// pending stands for an answer that has not come.
export const pending = (resource) => h('p.pending', { role: 'status' }, resource.error || 'Loading…');

export const code = (text) => h('code', null, text);
export const tag = (text, tone = text) => h('span.tag', { 'data-tone': tone }, text);
const dated = ({ target }) => { target.title = date(target.dateTime); };
export const when = (time) => h('time', { datetime: time, onmouseenter: dated }, ago(time));

// spelled shows the characters that take no room or reorder their neighbours, with which
// what the person is asked to allow could pass for something else.
export const spelled = (text) => text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

export const facts = (...pairs) => h('dl.facts', null, pairs.filter((p) => p?.[1]).map(([name, value]) => h('div', { key: name }, h('dt', null, name), h('dd', null, value))));

// filter is a search field, which "/" moves to.
export function filter(label, value, changed) {
  return h('input.filter', { type: 'search', placeholder: label, 'aria-label': label, value, oninput: (e) => { changed(e.target.value); redraw(); } });
}

export const mayAct = () => !state.session.watch_only;

let notice = null;

// tell shows a short message for a while.
export function tell(text, tone = 'done') {
  const mine = { text, tone };
  notice = mine;
  redraw();
  setTimeout(() => {
    if (notice === mine) notice = null;
    redraw();
  }, tone === 'done' ? 4000 : 12_000);
}

export const notices = () => h('div.notices', { role: 'status' }, notice && h('p.notice', { 'data-tone': notice.tone }, notice.text));

const acting = new Set();

// act asks the hub to do something, once at a time for each key, tells the person how
// it went, and returns whether it was done.
export async function act(key, route, body) {
  if (acting.has(key)) return false;
  acting.add(key);
  redraw();
  try {
    tell((await ask(route, body, { signal: null })).said);
    return true;
  } catch (e) {
    tell(e.message, 'failed');
    return false;
  } finally {
    acting.delete(key);
    refresh();
  }
}

// button is one that acts.
export function button(label, key, route, body, kind = '') {
  return mayAct() && h('button', { type: 'button', key: label, class: kind, 'aria-disabled': acting.has(key), onclick: () => act(key, route, body) }, label);
}

const drafts = new Map(); // what has been typed and not sent, which outlives its field

// answer is a field and the buttons that send it. Each choice is {label, route, body},
// where body is given the text. Enter picks the first, but only moves to it if nothing
// is typed or the choices are a verdict: a reason to reject must not approve.
export function answer(key, { label, initial = '', required = true, rows = 1, verdict = false, sent }, choices, ...others) {
  if (!mayAct()) return null;
  const id = `${state.team} ${key}`;
  const send = async (form, choice) => {
    const field = form.elements.text;
    const text = field.value;
    if (!form.reportValidity() || !(await act(key, choice.route, choice.body(text)))) return;
    if (field.value === text) field.value = '';
    drafts.delete(id);
    sent?.();
  };
  const onkeydown = (e) => {
    if (e.key !== 'Enter' || e.shiftKey || e.isComposing) return;
    e.preventDefault();
    if (e.repeat) return;
    if (verdict || !e.target.value.trim()) e.target.nextElementSibling.focus();
    else send(e.target.form, choices[0]);
  };
  return h('form.answer', { key: id, onsubmit: (e) => e.preventDefault() },
    h('textarea', { name: 'text', rows, required, placeholder: label, 'aria-label': label, value: drafts.get(id) ?? initial, onkeydown, oninput: (e) => drafts.set(id, e.target.value) }),
    choices.map((c, i) => h('button', { type: 'button', key: c.label, class: i === 0 && 'primary', 'aria-disabled': acting.has(key), onclick: (e) => send(e.target.form, c) }, c.label)),
    others);
}

// message is the choice of sending the text to an address.
export const message = (to, label = 'Send') => ({ label, route: 'send', body: (text) => ({ to, text }) });

// sheet is a dialog. It is open for as long as it is drawn.
export function sheet(title, close, ...content) {
  return h('dialog.sheet', { key: title, 'aria-label': title, onclose: close, onmousedown: (e) => e.target === e.currentTarget && e.target.close(),
    after: (el, fresh) => {
      if (!fresh) return;
      el.showModal();
      el.querySelector('textarea')?.focus();
    } },
  h('div.inside', null,
    h('header', null, h('h2', null, title), h('button.quiet', { type: 'button', onclick: (e) => e.target.closest('dialog').close() }, 'Close')),
    content,
    notices()));
}
