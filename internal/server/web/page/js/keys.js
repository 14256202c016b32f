// The keyboard's shortcuts, and the sheet that lists them.

import { h } from './dom.js';
import { sheet } from './parts.js';
import { href, redraw, state } from './state.js';
import { switchTheme } from './theme.js';
import { views } from './views/index.js';

let helping = false;

export function help(open = true) {
  helping = open;
  redraw();
}

// step moves the focus among the rows of the view.
function step(by) {
  const stops = [...document.querySelectorAll('main [data-stop]')].filter((el) => el.checkVisibility());
  const at = stops.findIndex((el) => el.contains(document.activeElement));
  stops[Math.min(Math.max(at + by, 0), stops.length - 1)]?.focus();
}

// messageAll opens the field without waiting for the browser's own event, as the next key is meant for it.
function messageAll() {
  location.assign(href('', 'all'));
  dispatchEvent(new HashChangeEvent('hashchange'));
}

const shortcuts = [
  ['j', 'Next row', () => step(1)],
  ['k', 'Previous row', () => step(-1)],
  ['/', 'Search this view', () => document.querySelector('input.filter')?.focus()],
  ['m', 'Message all agents', messageAll],
  ['t', 'Light or dark', switchTheme],
  ['?', 'This list', help],
];

export function listenToKeys() {
  addEventListener('keydown', (e) => {
    if (!state.session || e.ctrlKey || e.metaKey || e.altKey || document.querySelector('dialog')) return;
    if (e.target.matches('input, textarea, select')) {
      if (e.key === 'Escape')
        (e.target.closest('[data-stop]') ?? document.querySelector('main')).focus({ preventScroll: true });
      return;
    }
    const view = views[Number(e.key) - 1];
    const run = view ? () => location.assign(href(view.path)) : shortcuts.find(([key]) => key === e.key)?.[2];
    if (!run) return;
    e.preventDefault();
    run();
  });
}

export function helpSheet() {
  const keys = [
    [`1–${views.length}`, 'Go to a view'],
    ...shortcuts,
    ['Enter', 'Open a row, or send what is typed'],
    ['Esc', 'Leave a field, or close'],
  ];
  return (
    helping &&
    sheet(
      'Keys',
      () => help(false),
      h(
        'dl.facts',
        null,
        keys.map(([key, does]) => h('div', null, h('dt', null, h('kbd', null, key)), h('dd', null, does))),
      ),
    )
  );
}
