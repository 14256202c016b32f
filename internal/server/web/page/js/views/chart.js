// Alerts acted on and tokens spent, hour by hour.

import { use } from '../api.js';
import { h } from '../dom.js';
import { compact, count, dollars, hour } from '../format.js';
import { panel, pending } from '../parts.js';

const WIDTH = 10; // of an hour, in the drawing's own units
const HEIGHT = 40;

const spent = (k) => k.alert_tokens + k.model_tokens + k.task_tokens;

const described = new WeakMap(); // by answer; to give the same description again costs no drawing

export function chartPanel() {
  const trend = use('trend', {}, { every: 10_000 });
  if (!trend.data) return panel('Last 24 hours', {}, pending(trend));
  if (!described.has(trend.data)) described.set(trend.data, describe(trend.data));
  return described.get(trend.data);
}

function describe({ hours, model_cost: modelCost, task_cost: taskCost }) {
  const sum = (of) => hours.reduce((total, k) => total + of(k), 0);
  const sent = sum((k) => k.alerts);
  const shares = [
    ['alerts', sum((k) => k.alert_tokens)],
    ['the model', sum((k) => k.model_tokens), modelCost],
    ['tasks', sum((k) => k.task_tokens), taskCost],
  ]
    .filter(([, n]) => n > 0)
    .map(
      ([what, n, cost], _, all) =>
        `${all.length === 1 ? 'all' : compact(n)} on ${what}${cost == null ? '' : ` (${dollars(cost)})`}`,
    );
  return panel(
    'Last 24 hours',
    {},
    h(
      'div.chart',
      { 'data-tone': 'cleared' },
      h(
        'p.about',
        null,
        h(
          'b',
          null,
          sum((k) => k.acted_on),
        ),
        h('span.title', null, sent > 0 ? `of ${count(sent, 'alert')} acted on` : 'alerts sent'),
        sent > 0 && h('span.quiet', null, `${sum((k) => k.ignored)} ignored`),
      ),
      bars(
        hours,
        (k) => k.alerts,
        (k) => k.acted_on,
        (k) => `${k.acted_on} of ${count(k.alerts, 'alert')} acted on`,
      ),
    ),
    h(
      'div.chart',
      { 'data-tone': 'context' },
      h(
        'p.about',
        null,
        h('b', null, compact(sum(spent))),
        h('span.title', null, 'tokens spent'),
        shares.length === 1 && h('span.quiet', null, shares),
      ),
      shares.length > 1 && h('p.shares.quiet', null, shares.join(' · ')),
      bars(hours, spent, spent, (k) => count(spent(k), 'token')),
      h(
        'p.axis',
        { 'aria-hidden': true },
        h('span', null, hour(hours[0].start)),
        h('span', null, hour(hours[12].start)),
        h('span', null, 'now'),
      ),
    ),
  );
}

// bars draws a pale bar for each hour's whole, and a solid one for its part.
function bars(hours, whole, part, words) {
  const most = Math.max(...hours.map(whole), 1);
  const bar = (kind, n, x) => {
    const height = kind === 'floor' ? 1 : Math.max((n / most) * HEIGHT, 1.5);
    return n > 0 && h(`rect.${kind}`, { x: x + 1, y: HEIGHT - height, width: WIDTH - 2, height });
  };
  const label = (k) => `${hour(k.start)}: ${words(k)}`;
  return h(
    'svg',
    {
      viewBox: `0 0 ${hours.length * WIDTH} ${HEIGHT}`,
      preserveAspectRatio: 'none',
      role: 'img',
      'aria-label': hours.filter(whole).map(label).join('; ') || 'None',
    },
    hours.map((k, i) =>
      h(
        'g',
        null,
        h('title', null, label(k)),
        h('rect.slot', { x: i * WIDTH, width: WIDTH, height: HEIGHT }),
        bar('floor', 1, i * WIDTH),
        bar('whole', whole(k), i * WIDTH),
        bar('part', part(k), i * WIDTH),
      ),
    ),
  );
}
