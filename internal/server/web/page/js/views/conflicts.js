// Which checkouts would not merge, with one conflict open.

import { h } from '../dom.js';
import { isolated } from '../errors.js';
import { byName } from '../format.js';
import { code, empty, panel, tag } from '../parts.js';
import { href, row, rows, state } from '../state.js';
import { linesPanel, subject } from './lines.js';
import { findTrunk, matrixPanel } from './matrix.js';

let last = null; // the conflict that was open last
let known = new Set(); // the ids of the conflicts that stood beside it
let followed = {}; // {id, note}: the conflict that has taken the place of another, and why

const pairName = (c) => `${c.sides[0].name} × ${c.sides[1].name}`;

export function conflictsView() {
  if (rows('checkout').length === 0) {
    return panel(
      'Conflicts',
      {},
      empty(
        'No checkout is being compared',
        'Run ',
        code('huddle init'),
        ' in your repository and give each agent a worktree. ' +
          'Their work is merged in memory as they edit, committed or not.',
      ),
    );
  }
  const conflicts = rows('conflict').sort((a, b) => byName(a.file, b.file) || a.id.localeCompare(b.id));
  const open = pick(conflicts);
  const detail = () => (open ? linesPanel(open, followed.id === open.id && followed.note) : nothingOpen());
  return h(
    'div.split.leading',
    null,
    h('div.stack', null, matrixPanel(conflicts, open), listPanel(conflicts, open)),
    h('div.stack', null, isolated('Lines', detail), sharedPanel()),
  );
}

// pick returns the conflict to show, if any. It pins that in the address, so that a new one does not take
// its place on screen.
function pick(conflicts) {
  const open = state.item ? (row('conflict', state.item) ?? follow(conflicts)) : conflicts[0];
  if (!open) return null;
  if (open.id !== state.item) {
    state.item = open.id;
    history.replaceState(null, '', href('conflicts', open.id));
  }
  last = open;
  known = new Set(conflicts.map((c) => c.id));
  return open;
}

// follow finds what has become of the conflict that was open. When one side lands, the other goes on to
// conflict with the trunk in the same file. An older conflict with a third checkout is a different one.
function follow(conflicts) {
  if (last?.id !== state.item || pausedSide()) return null;
  const hadSide = (side) => side.checkout !== '' && last.sides.some((old) => old.checkout === side.checkout);
  const candidates = conflicts.filter(
    (c) => c.file === last.file && c.definition === last.definition && c.sides.some(hadSide),
  );
  const trunkIDs = findTrunk(rows('checkout')).map((c) => c?.id); // work lands locally before it is pushed
  const withTrunk = candidates.find((c) => c.sides.some((side) => trunkIDs.includes(side.checkout) && !hadSide(side)));
  const next = withTrunk ?? candidates.find((c) => !known.has(c.id));
  if (next) followed = { id: next.id, note: `This was ${pairName(last)}. It now goes on as ${pairName(next)}.` };
  return next;
}

// pausedSide returns a side of the last conflict that is not being compared, which hides the conflict.
const pausedSide = () => last.sides.find((side) => row('checkout', side.checkout)?.quiet);

function nothingOpen() {
  const show = (...words) => panel('Lines', { class: 'picked' }, empty(...words));
  if (!state.item)
    return show('No conflict is known', 'When two checkouts change the same lines, both are shown here.');
  if (last?.id !== state.item) return show('That conflict is no longer listed');
  const paused = pausedSide();
  if (!paused) return show('That conflict has cleared');
  return show('That conflict cannot be compared now', `${paused.name} is paused, or in a merge or rebase.`);
}

function listPanel(conflicts, open) {
  if (conflicts.length === 0) return null;
  const { unlisted } = row('team', 'team');
  const item = (c) =>
    h(
      'li',
      { key: c.id },
      h(
        'a',
        { href: href('conflicts', c.id), 'data-stop': true, 'aria-current': c === open ? 'true' : null },
        h('span.grow', null, subject(c)),
        c.easy && tag('easy'),
        c.break && tag(c.kind, 'conflict'),
        h('span.quiet.pair', null, pairName(c)),
      ),
    );
  return panel(
    'Conflicts',
    { count: conflicts.length + unlisted },
    h('ul.list.bounded', null, conflicts.map(item)),
    unlisted > 0 && h('p.foot', null, `${unlisted} more are listed by `, code('huddle conflicts'), '.'),
  );
}

function sharedPanel() {
  const shared = rows('shared').sort((a, b) => byName(a.file, b.file));
  if (shared.length === 0) return null;
  const item = (s) =>
    h(
      'li.plain',
      { key: s.file },
      h('span.grow', null, code(s.file)),
      h('span.quiet.pair', null, s.checkouts.map((id) => row('checkout', id)?.name).join(', ')),
    );
  return panel('Shared, and merging cleanly', { count: shared.length }, h('ul.list.bounded', null, shared.map(item)));
}
