// Scrolls to the panel that shows what the person has picked. On a narrow screen, it is far from the list.

import { readAddress, redraw, state } from './state.js';

const ENOUGH = 300; // pixels of the panel that must be on the screen

let picking = false;

// revealPicked is called after each drawing.
export function revealPicked() {
  if (!picking || readAddress().item !== state.item) return;
  const panel = document.querySelector('.picked');
  picking = Boolean(panel?.querySelector('.pending[aria-busy=true]')); // it will grow
  if (!panel) return;
  const { top, height } = panel.getBoundingClientRect();
  if (top < 0 || top + Math.min(height, ENOUGH) > innerHeight) panel.scrollIntoView();
}

export function listenToPicks() {
  addEventListener('click', (e) => {
    if (!e.target.closest('main a[href^="#/"], .mark')) return;
    picking = true;
    redraw();
  });
}
