// Words for numbers and times.

import { now } from './state.js';

export const number = (n) => (n < 1000 ? String(n) : n.toLocaleString('en'));
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

// ago says how long ago a time was, as "4m".
export function ago(time) {
  const minutes = Math.floor((now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

// The first use of each of Intl's formats loads its data, which a first paint need not wait for.
const twoDigits = (n) => String(n).padStart(2, '0');
export const hour = (time) => `${twoDigits(new Date(time).getHours())}:${twoDigits(new Date(time).getMinutes())}`;
export const clock = (time) => `${hour(time)}:${twoDigits(new Date(time).getSeconds())}`;
export const date = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });
export const compact = (n) =>
  n < 1000 ? String(n) : n.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });
export const dollars = (n) => `$${n.toFixed(n > 0 && n < 0.1 ? 4 : 2)}`;

// tokens and cost word what a peer reported. What it did not report is not zero.
export const tokens = (usage) =>
  usage?.input_tokens == null && usage?.output_tokens == null
    ? '–'
    : compact((usage.input_tokens ?? 0) + (usage.output_tokens ?? 0));
export const cost = (usage) => (usage?.cost_usd == null ? '–' : dollars(usage.cost_usd));

const collator = new Intl.Collator('en', { numeric: true });

// byName orders texts as people do, with "claude-2" before "claude-10".
export const byName = (a, b) => collator.compare(a, b);
