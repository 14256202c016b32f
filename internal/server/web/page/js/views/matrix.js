// A table of which checkouts conflict, and which share files that merge.

import { h } from '../dom.js';
import { byName, count } from '../format.js';
import { empty, panel } from '../parts.js';
import { href, rows } from '../state.js';

const SHOWN = 16; // checkouts; those with the most conflicts come first

const isBetween = (conflict, a, b) => {
  const [first, second] = conflict.sides.map((side) => side.checkout);
  return (a.ids.includes(first) && b.ids.includes(second)) || (a.ids.includes(second) && b.ids.includes(first));
};

// findTrunk returns the trunk, and the checkout that is on its branch. Either may be missing.
export function findTrunk(checkouts) {
  const trunk = checkouts.find((c) => c.trunk);
  return [trunk, trunk && checkouts.find((c) => !c.trunk && [c.name, `origin/${c.name}`].includes(trunk.name))];
}

// matrixRows returns the checkouts, each with the ids that its row stands for. The checkout that is on the
// trunk's branch shares the trunk's row, unless the two conflict.
function matrixRows(conflicts) {
  const all = rows('checkout').map((c) => ({ ...c, ids: [c.id] }));
  const [trunk, onTrunk] = findTrunk(all);
  if (!onTrunk || conflicts.some((c) => isBetween(c, trunk, onTrunk))) return all;
  Object.assign(trunk, { name: onTrunk.name, quiet: onTrunk.quiet, ids: [trunk.id, onTrunk.id] });
  return all.filter((c) => c !== onTrunk);
}

// matrixPanel marks the cell of the conflict that is open.
export function matrixPanel(conflicts, open) {
  const all = matrixRows(conflicts);
  if (all.length === 1) {
    const advice = 'Give each agent a worktree, and their work is compared here.';
    return panel('Checkouts', { count: 1 }, empty(`${all[0].name} is the only checkout`, advice));
  }
  for (const c of all) c.conflicts = conflicts.filter(({ sides }) => sides.some((s) => c.ids.includes(s.checkout)));
  const order = (a, b) => (b.trunk ?? false) - (a.trunk ?? false) || byName(a.name, b.name);
  const shown = all
    .toSorted((a, b) => b.conflicts.length - a.conflicts.length || order(a, b))
    .slice(0, SHOWN)
    .sort(order);
  return panel(
    'Checkouts',
    { count: all.length },
    h('div.scroll', null, table(shown, open)),
    h(
      'p.foot',
      null,
      'A number counts conflicts, in red if any is hard; ✓ is shared files that merge.',
      all.length > SHOWN && ` ${all.length - SHOWN} quieter checkouts are left out.`,
    ),
  );
}

function table(checkouts, open) {
  const shared = rows('shared');
  const columnHead = (c, i) => h('th', { key: c.id, scope: 'col', title: c.name, 'aria-label': c.name }, i + 1);
  const row = (a, i) =>
    h(
      'tr',
      { key: a.id },
      h(
        'th',
        { scope: 'row', title: a.name },
        h('span.name', null, a.name, a.trunk && ' (trunk)', a.quiet && ' (paused)'),
        h('span.number', null, i + 1),
      ),
      checkouts.map((b) => cell(a, b, shared, open)),
    );
  return h(
    'table.matrix',
    null,
    h('thead', null, h('tr', null, h('td'), checkouts.map(columnHead))),
    h('tbody', null, checkouts.map(row)),
  );
}

function cell(a, b, shared, open) {
  if (a === b) return h('td.self', { key: b.id });
  const between = a.conflicts.filter((c) => isBetween(c, a, b));
  if (between.length > 0) return conflictCell(a, b, between, open);
  const has = (file, checkout) => checkout.ids.some((id) => file.checkouts.includes(id));
  const files = shared.filter((file) => has(file, a) && has(file, b)).length;
  if (files === 0) return h('td', { key: b.id });
  const title = `${a.name} and ${b.name}: ${count(files, 'shared file')}, merging cleanly`;
  return h('td.clean', { key: b.id, title }, '✓');
}

// conflictCell opens each of a pair's conflicts in turn.
function conflictCell(a, b, conflicts, open) {
  const easy = conflicts.every((c) => c.easy);
  const label = `${a.name} and ${b.name}: ${count(conflicts.length, easy ? 'easy conflict' : 'conflict')}`;
  const next = conflicts[(conflicts.indexOf(open) + 1) % conflicts.length];
  const link = {
    href: href('conflicts', next.id),
    title: label,
    'aria-label': label,
    'aria-current': conflicts.includes(open) ? 'true' : null,
  };
  return h(easy ? 'td.clash.easy' : 'td.clash', { key: b.id }, h('a', link, conflicts.length));
}
