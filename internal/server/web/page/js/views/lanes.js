// Draws marks on a lane for each agent, and alerts and messages between the lanes.

import { h } from '../dom.js';
import { byName, clock } from '../format.js';
import { plainHubText } from '../quotes.js';
import { href, row } from '../state.js';
import { presence } from './agents.js';

const LANE = 24; // pixels, as in the style sheet
const AXIS = 26;
const MARGIN = 28;

export const toneOf = (mark) => mark.alert ?? mark.kind;
export const sentence = (mark) => `${mark.agent} ${plainHubText(mark.text)}`;

// place gives each mark its distance from the left. Time is not to scale, or a burst's
// marks would overlap and a long pause would fill the screen: a pause counts by its logarithm.
function place(marks) {
  const ends = new Map();
  let x = MARGIN;
  let linked = 0; // where the last line between lanes is
  return marks.map((mark, i) => {
    const pause = i === 0 ? 0 : Math.max(Date.parse(mark.at) - Date.parse(marks[i - 1].at), 0);
    x = Math.max(
      x + 1 + 4 * Math.log2(1 + pause / 500),
      ...[mark.agent, ...(mark.with ?? [])].map((name) => (ends.get(name) ?? 0) + (mark.kind === 'touch' ? 7 : 14)),
      mark.with ? linked + 14 : 0,
    );
    for (const name of [mark.agent, ...(mark.with ?? [])]) ends.set(name, x);
    if (mark.with) linked = x;
    return x;
  });
}

// lanes draws the marks, which are in order, at least as wide as the room given.
export function lanes(all, selected, room) {
  const authors = new Set(all.map((m) => m.agent));
  // An address may be a role, which has no lane.
  const hasLane = (name) => authors.has(name) || row('agent', name) || /(^|\/)person$/.test(name);
  const marks = all.map((m) => ({ ...m, with: m.with?.some(hasLane) ? m.with.filter(hasLane) : undefined }));
  // Agents that have exchanged alerts or messages come first, which keeps the lines short.
  const linked = new Set(marks.flatMap((m) => (m.with || m.alert ? [m.agent, ...(m.with ?? [])] : [])));
  const rank = (name) => (name === 'person' ? 0 : linked.has(name) ? 1 : 2);
  const names = [...new Set([...authors, ...linked])].sort((a, b) => rank(a) - rank(b) || byName(a, b));
  const ys = new Map(names.map((name, i) => [name, AXIS + LANE * (i + 0.5)]));
  const placed = place(marks);
  const stretch = Math.min(Math.max((room - 2 * MARGIN) / placed.at(-1), 1), 4);
  const xs = placed.map((x) => Math.round(x * stretch));
  const width = Math.max(xs.at(-1) + MARGIN, room);
  const height = AXIS + LANE * names.length;
  let last = -1; // the mark that was last given its time
  const ticks = marks.flatMap((m, i) => {
    if (xs[i] > width - 60 || (last >= 0 && (xs[i] < xs[last] + 130 || clock(m.at) === clock(marks[last].at))))
      return [];
    last = i;
    return h(
      'g.tick',
      { key: m.seq },
      h('line', { x1: xs[i], x2: xs[i], y1: 6, y2: height }),
      h('text', { x: xs[i] + 5, y: 16 }, clock(m.at)),
    );
  });
  return [
    h(
      'ul.names',
      { 'aria-hidden': true },
      names.map((name) => h('li', { key: name }, presence(name, row('agent', name)?.state ?? 'gone'))),
    ),
    h(
      'svg',
      { width, height, role: 'img', 'aria-label': 'A lane for each agent. The list of events says the same in words.' },
      h('path.rails', { d: [...ys.values()].map((y) => `M0 ${y}H${width}`).join('') }),
      ticks,
      marks.map((m, i) => shape(m, xs[i], ys, m.seq === selected)),
    ),
  ];
}

function shape(mark, x, ys, selected) {
  const y = ys.get(mark.agent);
  const others = (mark.with ?? []).map((name) => ys.get(name));
  return h(
    'g.mark',
    {
      key: mark.seq,
      transform: `translate(${x})`,
      'data-tone': toneOf(mark),
      class: selected && 'selected',
      onclick: () => location.assign(href('timeline', mark.seq)),
    },
    h('title', null, `${clock(mark.at)} ${sentence(mark)}`),
    others.length > 0 && h('path.thread', { d: others.map((other) => `M0 ${other}V${y}`).join('') }),
    others.map((other) => h('circle.end', { cy: other, r: 2.5 })),
    h('circle.halo', { cy: y, r: 9 }),
    mark.alert
      ? h('path.alert', { d: `M0 ${y - 6}l6 6l-6 6l-6-6z`, class: mark.acted ? 'acted' : mark.stage })
      : h('circle.dot', { cy: y, r: mark.kind === 'touch' ? 2 : 4 }),
  );
}
