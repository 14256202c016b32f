// Keeps an error in one part of the page from hiding the other parts.

import { empty, panel } from './parts.js';

const reported = new Set(); // the errors' messages, since each drawing would report them again

// attempt returns what f does. If f throws, it reports the error and returns what fallback makes of it.
export function attempt(f, fallback) {
  try {
    return f();
  } catch (e) {
    if (!reported.has(e.message)) reportError(e);
    reported.add(e.message);
    return fallback(e);
  }
}

// explain tells the person about an error of the page's own.
export const explain = (e) => `The page has failed (${e.message}). If huddle was upgraded, reload it.`;

// isolated describes a panel or a view, or else says why it cannot be shown.
export const isolated = (title, describe) =>
  attempt(describe, (e) => panel(title, {}, empty('This cannot be shown', explain(e))));
