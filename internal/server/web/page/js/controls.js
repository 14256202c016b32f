// The buttons that act. A press counts only if the person has had time to see what it
// applies to, so a double click or a held key never reaches whatever comes next.

import { h } from './dom.js';
import { showNotice } from './notices.js';

const DELAY = 600; // milliseconds for which a control must have been there, unchanged
const DRIFT = 4; // pixels by which it may move and still count as being in its place

const records = new WeakMap(); // by button: {shown, changed, moved, timer}
let pointerDown = 0; // when the pointer last went down
let lastKey = { key: '', time: 0 };

// control describes a button that acts. The target is all that the action applies to, as
// plain data. When that changes, the button counts as new.
export function control(label, target, run, props = {}) {
  const onclick = (e) => {
    if (e.detail <= 1 && wasSeen(e.currentTarget, e)) run(e);
  };
  return h('button', { type: 'button', key: label, ...props, 'data-target': JSON.stringify(target), onclick }, label);
}

// wasSeen reports whether an event may set off a button's action, and tells the person if not.
// Only the pointer cares about movement: the keyboard's focus moves with the button.
export function wasSeen(button, event) {
  const { changed, moved } = observe(button);
  const byPointer = event.type === 'click' && event.detail > 0;
  const age = byPointer ? pointerDown - Math.max(changed, moved) : event.timeStamp - changed;
  if (age >= DELAY) return true;
  showNotice('Nothing was done, as that had only just appeared or moved. Look at it, and press again.', 'waiting');
  return false;
}

// watchControls runs a drawing, and notes which controls it has added, changed or moved.
export function watchControls(drawing) {
  const places = new Map(buttons().map((button) => [button, button.getBoundingClientRect()]));
  drawing();
  const hasMoved = (button) => places.has(button) && differ(places.get(button), button.getBoundingClientRect());
  const moved = buttons().filter(hasMoved);
  for (const button of buttons()) observe(button);
  for (const button of moved) restart(button, 'moved');
}

const buttons = () => [...document.querySelectorAll('button[data-target]')];
const differ = (a, b) => Math.abs(a.x - b.x) > DRIFT || Math.abs(a.y - b.y) > DRIFT;

// observe brings a button's record up to date, and returns it.
function observe(button) {
  const dialog = document.querySelector('dialog[open]');
  const covered = document.hidden || button.closest('details:not([open])') || (dialog && !dialog.contains(button));
  const shown = covered ? '' : button.dataset.target;
  if (!records.has(button)) records.set(button, { moved: 0 });
  const record = records.get(button);
  if (record.shown !== shown) restart(button, 'changed');
  record.shown = shown;
  return record;
}

// restart begins a button's delay again. The style sheet dims the button meanwhile.
function restart(button, reason) {
  const record = records.get(button);
  record[reason] = performance.now();
  button.dataset.waiting = '';
  clearTimeout(record.timer);
  record.timer = setTimeout(() => delete button.dataset.waiting, DELAY);
}

// dropRepeats keeps a held or doubled key from a button that acts, and from Enter in a field.
function dropRepeats(e) {
  const repeated = e.repeat || (e.key === lastKey.key && e.timeStamp - lastKey.time < DELAY);
  lastKey = { key: e.isComposing || e.shiftKey ? '' : e.key, time: e.timeStamp };
  const onButton = e.target.matches('button[data-target]') && (e.key === 'Enter' || e.key === ' ');
  const inField = e.target.matches('textarea') && lastKey.key === 'Enter';
  if (repeated && (onButton || inField)) {
    e.preventDefault();
    e.stopImmediatePropagation();
  }
}

export function listenToControls() {
  const observeAll = () => buttons().forEach(observe);
  addEventListener(
    'pointerdown',
    (e) => {
      pointerDown = e.timeStamp;
    },
    true,
  );
  addEventListener('keydown', dropRepeats, true);
  for (const type of ['toggle', 'close', 'visibilitychange']) addEventListener(type, observeAll, true);
}
