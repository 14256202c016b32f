// The buttons and fields with which the person has the hub do something.

import { ask, refresh } from './api.js';
import { control, wasSeen } from './controls.js';
import { h } from './dom.js';
import { deleteDraft, draftKey, getDraft, setDraft, teamDrafts } from './drafts.js';
import { showNotice } from './notices.js';
import { panel } from './parts.js';
import { redraw, state } from './state.js';
import { noteSent } from './typing.js';

export const mayAct = () => !state.session.watch_only;

const acting = new Map(); // by draft key, the text of each request that has no answer yet
const drawn = new Set(); // the keys of the drafts that this drawing has a field for

// act asks the hub to do something, once at a time for each key, tells the person how
// it went, and returns 'done', 'refused', or 'unknown' if the hub has not said.
async function act(key, route, body) {
  if (acting.has(key)) return 'unknown';
  acting.set(key, body.text);
  redraw();
  try {
    showNotice((await ask(route, body, { signal: null })).said);
    return 'done';
  } catch (e) {
    const refused = e.status < 500;
    showNotice(refused ? e.message : `${e.message}\nIt is safe to try again: it takes effect only once.`, 'failed');
    return refused ? 'refused' : 'unknown';
  } finally {
    acting.delete(key);
    refresh();
  }
}

// button is one that acts. Its body must name what it applies to so exactly that the
// hub refuses or ignores a repeat.
export function button(label, name, route, body, kind = '') {
  const key = draftKey(name);
  const props = { class: kind, 'aria-disabled': acting.has(key) };
  return mayAct() && control(label, [route, body], () => act(key, route, body), props);
}

// message is the choice of sending the text to an address.
export const message = (to, label = 'Send') => ({ label, to, route: 'send', body: (text) => ({ to, text }) });

// answer is a field and the buttons that send it. Each choice is {label, route, body, to},
// where body is given the text, and "to" is the agent that will read it, if any.
// Enter picks the first, but only moves to it if nothing is typed or the choices are a
// decision: a reason to reject must not approve.
export function answer(name, options, choices, ...others) {
  if (!mayAct()) return null;
  drawn.add(draftKey(name));
  return form(draftKey(name), options, choices, others);
}

const used = new Set(); // the keys of the fields whose first text has been sent or erased

function form(key, { label, initial = '', required = true, rows = 1, isDecision = false, sent }, choices, others) {
  const text = () => getDraft(key)?.text ?? (used.has(key) ? '' : initial);
  const edit = (typed) => {
    used.add(key);
    if (typed) setDraft(key, { text: typed, label, to: choices[0]?.to, calls: {} });
    else deleteDraft(key);
  };
  const submit = async (el, choice) => {
    if (!el.form.reportValidity()) return;
    const sending = text();
    if (!getDraft(key)) edit(sending);
    const before = getDraft(key);
    const outcome = await act(key, choice.route, { ...choice.body(sending), call: callID(key, choice.to) });
    if (outcome === 'refused' && before && text() === sending) setDraft(key, before); // this try has not arrived
    if (outcome !== 'done') return;
    if (text().startsWith(sending)) edit(text().slice(sending.length)); // what was typed meanwhile stays
    if (text()) return;
    noteSent(key);
    sent?.();
  };
  const onkeydown = (e) => {
    if (e.key !== 'Enter' || e.shiftKey || e.isComposing) return;
    e.preventDefault();
    const first = e.target.nextElementSibling;
    if (isDecision || !text().trim()) first.focus();
    else if (wasSeen(first, e)) submit(e.target, choices[0]);
  };
  const after = (field) => {
    if (field.value !== text()) field.value = text();
  };
  const oninput = (e) => edit(e.target.value);
  const submitButton = (choice, i) => {
    const props = { class: i === 0 && 'primary', 'aria-disabled': acting.has(key) };
    return control(choice.label, [choice.route, choice.body('')], (e) => submit(e.target, choice), props);
  };
  return h(
    'form.answer',
    { key, onsubmit: (e) => e.preventDefault() },
    h('textarea', {
      rows,
      required,
      placeholder: label,
      'aria-label': label,
      'data-draft': key,
      after,
      onkeydown,
      oninput,
    }),
    choices.map(submitButton),
    others,
  );
}

// callID returns the id under which a draft is sent to a recipient, the same at each try.
function callID(key, to = '') {
  const draft = getDraft(key);
  if (!draft) return randomID();
  if (!Object.hasOwn(draft.calls, to)) setDraft(key, { ...draft, calls: { ...draft.calls, [to]: randomID() } });
  return getDraft(key).calls[to];
}

// randomID does without crypto.randomUUID, which a page served over plain HTTP lacks.
const randomID = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

// withDrafts describes a view, after a panel of the drafts that it has no field for.
export function withDrafts(describe) {
  drawn.clear();
  const view = describe();
  const loose = teamDrafts().filter(([key, draft]) => !drawn.has(key) && acting.get(key) !== draft.text);
  if (loose.length === 0 || !mayAct()) return view;
  return [
    panel('Unsent drafts', { count: loose.length, class: 'drafts' }, h('ul', null, loose.map(orphanDraft))),
    view,
  ];
}

function orphanDraft([key, { label, to, calls }]) {
  const discard = () => {
    deleteDraft(key);
    redraw();
  };
  const tried = Object.keys(calls).length > 0;
  const status = tried
    ? 'You tried to send this, and it may have arrived.'
    : 'What this was for is not on the page now.';
  return h(
    'li.draft',
    { key },
    h('p.quiet', null, h('b', null, label), ` · ${status}`),
    form(key, { label, isDecision: true }, to ? [message(to, `Send to ${to}`)] : [], [
      control('Discard', key, discard),
    ]),
  );
}
