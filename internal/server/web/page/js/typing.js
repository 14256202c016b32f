// Keeps keys that were meant for a field from becoming shortcuts. The person is typing
// from when they enter a field until they press Escape or Tab, or use the pointer.

import { showNotice } from './notices.js';

const PAUSE = 1000; // milliseconds without a key after which, once a text is sent, typing is over

let field = null; // in which the person is typing; it may have left the page
let sentAt = null; // when its text was sent, or the last key since then was pressed

export const isField = (el) => el.matches('input, textarea');

// isTypingIn reports whether the person is typing in the field of a draft.
export const isTypingIn = (key) => field?.dataset.draft === key;

// noteSent says that a draft has been sent, so that a pause is enough to end the typing.
export function noteSent(key) {
  if (isTypingIn(key)) sentAt = performance.now();
}

// keepTyping is called after each drawing. If that has put the draft in another field,
// the focus and the selection go there too.
export function keepTyping() {
  if (!field || field.isConnected) return;
  const next = [...document.querySelectorAll('textarea[data-draft]')].find((el) => isTypingIn(el.dataset.draft));
  if (!next) return;
  next.setSelectionRange(field.selectionStart, field.selectionEnd);
  next.focus();
}

// redirectKey takes a key that is pressed outside the field while the person is typing.
// A character goes back to the field, or nowhere if that has gone.
function redirectKey(e) {
  const paused = sentAt !== null && e.timeStamp - sentAt > PAUSE;
  if (e.key === 'Escape' || e.key === 'Tab' || paused) field = null;
  if (isField(e.target) && e.key.length === 1) enter(e.target);
  if (!field || e.target === field || e.ctrlKey || e.metaKey || e.key.length !== 1) return;
  e.stopImmediatePropagation();
  if (field.isConnected) {
    field.focus();
    return;
  }
  e.preventDefault();
  if (sentAt !== null) sentAt = e.timeStamp;
  showNotice('The field that you were typing in has gone. Press Esc to use the shortcuts.', 'waiting');
}

function enter(el) {
  field = el;
  sentAt = null;
}

export function listenToTyping() {
  addEventListener('focusin', (e) => isField(e.target) && enter(e.target));
  addEventListener(
    'pointerdown',
    (e) => {
      field = e.target === field ? field : null;
    },
    true,
  );
  addEventListener('keydown', redirectKey, true);
}
