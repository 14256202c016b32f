// Which checkouts would not merge, and the two sides' lines.

import { answer, message } from '../actions.js';
import { use } from '../api.js';
import { h } from '../dom.js';
import { byName, count } from '../format.js';
import { code, empty, panel, pending, tag, when } from '../parts.js';
import { href, row, rows, state } from '../state.js';

const MATRIX = 16; // checkouts; those with the most conflicts come first

const pairOf = (a, b) => JSON.stringify([a, b].sort());

export function conflictsView() {
  const conflicts = rows('conflict').sort((a, b) => byName(a.file, b.file) || a.id.localeCompare(b.id));
  const shared = rows('shared').sort((a, b) => byName(a.file, b.file));
  const checkouts = rows('checkout');
  if (checkouts.length === 0) {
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
  const open = row('conflict', state.item) ?? (state.item ? null : conflicts[0]);
  // It is pinned in the address, so that a new conflict does not take its place on screen.
  if (open && !state.item) location.replace(href('conflicts', open.id));
  const left = row('team', 'team').unlisted;
  return h(
    'div.split.leading',
    null,
    h(
      'div.stack',
      null,
      panel('Checkouts', { count: checkouts.length }, matrix(checkouts, conflicts, shared, open)),
      conflicts.length > 0 &&
        panel(
          'Conflicts',
          { count: conflicts.length + left },
          h(
            'ul.list.bounded',
            null,
            conflicts.map((c) =>
              h(
                'li',
                { key: c.id },
                h(
                  'a',
                  { href: href('conflicts', c.id), 'data-stop': true, 'aria-current': c === open ? 'true' : null },
                  h('span.grow', null, code(c.file)),
                  c.easy && tag('easy'),
                  h('span.quiet.pair', null, `${c.sides[0].name} × ${c.sides[1].name}`),
                ),
              ),
            ),
          ),
          left > 0 && h('p.foot', null, `${left} more are listed by `, code('huddle conflicts'), '.'),
        ),
    ),
    h(
      'div.stack',
      null,
      open
        ? sides(open)
        : panel(
            'Lines',
            {},
            state.item
              ? empty('That conflict has cleared')
              : empty('Everything merges', 'When two checkouts change the same lines, both sides are shown here.'),
          ),
      shared.length > 0 &&
        panel(
          'Shared, and merging cleanly',
          { count: shared.length },
          h(
            'ul.list.bounded',
            null,
            shared.map((s) =>
              h(
                'li.plain',
                { key: s.file },
                h('span.grow', null, code(s.file)),
                h('span.quiet.pair', null, s.checkouts.map((id) => row('checkout', id)?.name).join(', ')),
              ),
            ),
          ),
        ),
    ),
  );
}

function matrix(all, conflicts, shared, open) {
  const clashes = Map.groupBy(conflicts, (c) => pairOf(c.sides[0].checkout, c.sides[1].checkout));
  const involved = Map.groupBy(
    conflicts.flatMap((c) => c.sides),
    (s) => s.checkout,
  );
  const weight = (c) => involved.get(c.id)?.length ?? 0;
  const order = (a, b) => (b.trunk ?? false) - (a.trunk ?? false) || byName(a.name, b.name);
  const checkouts = all
    .toSorted((a, b) => weight(b) - weight(a) || order(a, b))
    .slice(0, MATRIX)
    .sort(order);
  const cell = (a, b) => {
    if (a === b) return h('td.self', { key: b.id });
    const here = clashes.get(pairOf(a.id, b.id));
    if (here) {
      const easy = here.every((c) => c.easy);
      const label = `${a.name} and ${b.name}: ${count(here.length, easy ? 'easy conflict' : 'conflict')}`;
      const next = here[(here.indexOf(open) + 1) % here.length];
      return h(
        easy ? 'td.clash.easy' : 'td.clash',
        { key: b.id },
        h(
          'a',
          {
            href: href('conflicts', next.id),
            title: label,
            'aria-label': label,
            'aria-current': here.includes(open) ? 'true' : null,
          },
          here.length,
        ),
      );
    }
    const both = shared.filter((s) => s.checkouts.includes(a.id) && s.checkouts.includes(b.id)).length;
    return both > 0
      ? h(
          'td.clean',
          { key: b.id, title: `${a.name} and ${b.name}: ${count(both, 'shared file')}, merging cleanly` },
          '✓',
        )
      : h('td', { key: b.id });
  };
  return [
    h(
      'div.scroll',
      null,
      h(
        'table.matrix',
        null,
        h(
          'thead',
          null,
          h(
            'tr',
            null,
            h('td'),
            checkouts.map((c, i) => h('th', { key: c.id, scope: 'col', title: c.name, 'aria-label': c.name }, i + 1)),
          ),
        ),
        h(
          'tbody',
          null,
          checkouts.map((a, i) =>
            h(
              'tr',
              { key: a.id },
              h(
                'th',
                { scope: 'row', title: a.name },
                h('span.name', null, a.name, a.trunk && ' (trunk)', a.quiet && ' (paused)'),
                h('span.number', null, i + 1),
              ),
              checkouts.map((b) => cell(a, b)),
            ),
          ),
        ),
      ),
    ),
    h(
      'p.foot',
      null,
      'A number counts conflicts, in red if any is hard; ✓ is shared files that merge.',
      all.length > MATRIX && ` ${all.length - MATRIX} quieter checkouts are left out.`,
    ),
  ];
}

function sides(c) {
  const lines = use('conflict', { id: c.id }, { rev: JSON.stringify(c.sides) + c.changed });
  const hunks = lines.data?.hunks;
  const heading = (s, i) =>
    h(
      'div.side',
      null,
      h('b', null, s.name),
      s.agents && String(s.agents) !== s.name && h('span.quiet', null, `by ${s.agents.join(', ')}`),
      !c.minor && c.yields === i && tag('should yield', 'overlap'),
      s.reformats && tag('only reformats'),
      s.deleted && tag('deleted it', 'conflict'),
      s.path !== c.file && code(s.path),
    );
  return panel(
    'Lines',
    {
      aside: h(
        'div.aside',
        null,
        c.easy && tag('easy'),
        c.generated && tag('generated'),
        tag(c.kind, 'conflict'),
        c.changed && when(c.changed),
      ),
    },
    h('p.subject', null, code(c.file)),
    h(
      'div.sides',
      null,
      c.sides.map(heading),
      hunks &&
        Array.from({ length: Math.max(hunks[0].length, hunks[1].length) }, (_, n) =>
          hunks.map((side) => hunk(side[n])),
        ),
    ),
    !hunks && pending(lines),
    lines.data?.secret && h('p.foot', null, 'The lines are not quoted: the file may hold secrets.'),
    h('div.foot', null, c.neglect && h('p.text', null, c.neglect), conflictMessage(c)),
  );
}

function hunk(k) {
  const line = (kind, number, text) =>
    h(
      'div.line',
      { class: kind },
      h('span.number', null, number),
      h(kind === 'was' ? 'del' : 'ins', null, text || ' '),
    );
  return h(
    'div.hunk',
    null,
    k && [
      (k.base ?? []).map((text) => line('was', '−', text)),
      (k.lines ?? []).map((text, i) => line('now', k.start + i, text)),
      !k.base && !k.lines && h('p.quiet', null, k.end > k.start ? `lines ${k.start}–${k.end}` : `line ${k.start}`),
    ],
  );
}

// conflictMessage is a message to an agent of either side, the one that should yield first.
export function conflictMessage(c) {
  const names = [...new Set([c.yields, 1 - c.yields].flatMap((i) => c.sides[i].agents?.slice(0, 1) ?? []))];
  if (names.length === 0)
    return h('p.quiet', null, 'Start an agent in ', h('b', null, c.sides[c.yields].name), ', or merge it yourself.');
  const initial = `Please resolve the conflict in ${c.file} between ${c.sides[0].name} and ${c.sides[1].name}.`;
  return answer(
    `conflict ${c.id}`,
    { label: `What to do about ${c.file}`, initial },
    names.map((name) => message(name, `Tell ${name}`)),
  );
}
