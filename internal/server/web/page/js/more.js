// Shows the start of a long list or text, says how much is left out, and offers the rest.

import { h } from './dom.js';
import { count, number } from './format.js';
import { redraw } from './state.js';

// viewButton is a button that changes only what the page shows.
export function viewButton(label, change, kind = 'more') {
  const onclick = () => {
    change();
    redraw();
  };
  return h('button', { type: 'button', class: kind, onclick }, label);
}

// A Pager remembers how much of a list is shown.
export class Pager {
  #limit;

  constructor(limit) {
    this.#limit = limit;
  }

  // shown returns the items to draw.
  shown(list) {
    return list.slice(0, this.#limit);
  }

  // button shows more of the list, if there is more.
  button(list, kind = 'more') {
    const left = list.length - this.#limit;
    if (left <= 0) return null;
    const next = Math.min(left, 3 * this.#limit);
    const label = next < left ? `Show ${number(next)} of ${number(left)} more` : `Show ${number(left)} more`;
    const showMore = () => {
      this.#limit *= 4;
    };
    return viewButton(label, showMore, kind);
  }
}

const LINE_LENGTH = 100; // characters, roughly
const unfolded = new Set(); // the keys of the texts that are shown whole

// folded describes the first lines of a text with describe, and a button for the rest.
export function folded(key, text, lines, describe) {
  const start = [...text.split('\n', lines).join('\n')].slice(0, lines * LINE_LENGTH).join('');
  const left = text.trimEnd().length - start.length;
  if (left <= 0) return describe(text);
  if (unfolded.has(key)) return [describe(text), viewButton('Show less', () => unfolded.delete(key), 'fold')];
  const label = `Show all (${count(left, 'more character')})`;
  return [describe(`${start}…`), viewButton(label, () => unfolded.add(key), 'fold')];
}
