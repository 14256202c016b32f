// Words for numbers and times.

import { now } from './state.js';

export const count = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;

// ago says how long ago a time was, as "4m".
export function ago(time) {
  const minutes = Math.floor((now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

const clockFormat = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const hourFormat = new Intl.DateTimeFormat(undefined, { timeStyle: 'short', hourCycle: 'h23' });
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });
const compactFormat = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const clock = (time) => clockFormat.format(new Date(time));
export const hour = (time) => hourFormat.format(new Date(time));
export const date = (time) => dateFormat.format(new Date(time));
export const compact = (n) => compactFormat.format(n);
export const dollars = (n) => `$${n.toFixed(n > 0 && n < 0.1 ? 4 : 2)}`;

// tokens and cost word what a peer reported. What it did not report is not zero.
export const tokens = (usage) => (usage?.input_tokens == null && usage?.output_tokens == null ? '–' : compact((usage.input_tokens ?? 0) + (usage.output_tokens ?? 0)));
export const cost = (usage) => (usage?.cost_usd == null ? '–' : dollars(usage.cost_usd));

const collator = new Intl.Collator('en', { numeric: true });

// byName orders texts as people do, with "claude-2" before "claude-10".
export const byName = (a, b) => collator.compare(a, b);
