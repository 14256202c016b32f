// The playbook's pipeline as a board, and what it needs of the person.

import { answer, button } from '../actions.js';
import { use } from '../api.js';
import { control } from '../controls.js';
import { h } from '../dom.js';
import { compact, count, dollars } from '../format.js';
import { code, empty, panel, pending, spelled, tag, when } from '../parts.js';
import { href, redraw, state } from '../state.js';

// Only the owner of this machine has its files, and the key that signs approvals.
// No event announces a change to the files, so they are polled: seldom, unless their view is open.
function playbook() {
  if (state.session.member) return { data: { board: null } };
  return use('playbook', {}, { every: state.view === 'playbook' ? 2000 : 5000, rev: state.view });
}

// By need, the version that the person has been shown. It is replaced only when they say
// that they have looked again, since reading files or terms takes longer than a glance.
let reviewed = new Map();

const reviewKey = (n) => JSON.stringify([state.team, n.kind, n.kind === 'acceptance' ? '' : n.id]);

// playbookError says why the hub cannot read the playbook, if it cannot.
export const playbookError = () => playbook().status && playbook().error;

export function playbookNeeds() {
  const { board } = playbook().data ?? {};
  if (!board) return [];
  const current = new Set(board.needs.map(reviewKey));
  reviewed = new Map([...reviewed].filter(([key]) => current.has(key)));
  return board.needs.map((n) => playbookNeed(board, n));
}

// reviewAgain returns what stands in place of a need's buttons if it has changed since
// it was shown, and otherwise null.
function reviewAgain(n, warning) {
  const version = JSON.stringify(n.version);
  if (!reviewed.has(reviewKey(n))) reviewed.set(reviewKey(n), version);
  if (reviewed.get(reviewKey(n)) === version) return null;
  const confirm = () => {
    reviewed.set(reviewKey(n), version);
    redraw();
  };
  return {
    warning: h('p.changed', { role: 'alert' }, warning),
    button: control('I have looked again', version, confirm),
  };
}

function playbookNeed(board, n) {
  const key = `playbook ${n.kind} ${n.id}`;
  const need = { key, text: n.text, title: h('a', { href: href('playbook') }, n.product || 'The playbook') };
  const choice = (label, verb, id = n.id) => ({
    label,
    route: 'playbook/act',
    body: (text) => ({ verb, id, text, version: n.version }),
  });
  const press = (label, verb, id) => button(label, key, 'playbook/act', choice(label, verb, id).body(''), 'primary');
  const note = { label: 'A note for the record', required: false, isDecision: true };
  const escalation = board.escalations?.find((e) => e.id === n.id);
  const handoff = board.handoffs?.find((k) => k.id === n.id);
  switch (n.kind) {
    case 'approval':
      return {
        ...need,
        kind: 'gate',
        controls: () => {
          const again = reviewAgain(n, 'Its files have changed since this card was first shown.');
          const choices = again ? [] : [choice('Approve', 'approve', n.product), choice('Reject', 'reject', n.product)];
          return [files(n), again?.warning, answer(key, note, choices, again?.button)];
        },
      };
    case 'advance':
      return { ...need, kind: 'gate', controls: () => h('div.answer', null, press('Advance', 'advance', n.product)) };
    case 'acceptance':
      return {
        ...need,
        kind: 'terms',
        text: 'On this machine, the playbook would (+ is new):',
        controls: () => {
          const again = reviewAgain(n, 'The terms have changed since this card was first shown.');
          const next = again?.button ?? press('Accept', 'accept', board.terms.digest);
          return [terms(board.terms), again?.warning, h('div.answer', null, next)];
        },
      };
    case 'answer':
      if (escalation) {
        return {
          ...need,
          kind: 'blocker',
          title: [h('b', null, escalation.from), ' asks', n.product && [' about ', need.title]],
          text: escalation.question,
          controls: () => answer(key, { label: `Your answer to ${escalation.from}` }, [choice('Answer', 'answer')]),
        };
      }
      return {
        ...need,
        kind: 'handoff',
        controls: () =>
          answer(
            key,
            note,
            steps(handoff).map(([label, verb]) => choice(label, verb)),
          ),
      };
    default:
      return {
        ...need,
        kind: n.kind,
        controls: () => h('p.quiet', null, 'Mend the file, then run ', code(n.command), '.'),
      };
  }
}

// files lists what an approval would sign, the last changed first.
function files({ files: latest = [], file_count: total = 0, files_error: error }) {
  if (error) return h('p.changed', null, `Its files cannot be read: ${error}`);
  return h(
    'div.signs',
    null,
    h('p.quiet', null, `Approving signs ${count(total, 'file')}.`),
    h(
      'ul',
      { tabindex: 0, 'aria-label': 'Files to sign' },
      latest.map((f) => h('li', { key: f.path }, code(spelled(f.path)), ' ', when(f.modified))),
      total > latest.length && h('li.quiet', null, `and ${total - latest.length} that changed earlier`),
    ),
  );
}

const terms = (t) =>
  h(
    'pre.input',
    { tabindex: 0 },
    t.terms.map((term) => `${t.pending.includes(term) ? '+' : ' '} ${spelled(term)}`).join('\n'),
  );

function steps(handoff) {
  if (handoff?.status === 'done')
    return [
      ['Verify', 'verify'],
      ['Reopen', 'reopen'],
    ];
  return handoff?.status === 'failed'
    ? [
        ['Reopen', 'reopen'],
        ['Cancel it', 'cancel'],
      ]
    : [
        ['Done', 'done'],
        ['Cannot', 'fail'],
      ];
}

export function playbookView() {
  const resource = playbook();
  if (!resource.data) return panel('Playbook', {}, pending(resource));
  const { board } = resource.data;
  if (!board) {
    return panel(
      'Playbook',
      {},
      state.session.member
        ? empty('The playbook is in your own checkout', 'Read it there with ', code('huddle playbook status'), '.')
        : empty(
            'This team has no playbook',
            'Start one with ',
            code('huddle playbook init'),
            ' where you ran ',
            code('huddle ui'),
            ', and it appears here.',
          ),
    );
  }
  const budget = board.daily_tokens > 0 ? ` of ${compact(board.daily_tokens)}` : '';
  return h(
    'div.stack',
    null,
    board.halts.map((halt) =>
      h(
        'p.banner',
        { key: `${halt.file} ${halt.line}` },
        h('b', null, `Halted: ${halt.scope}. `),
        halt.reason,
        ' ',
        button('Resume', 'resume', 'playbook/act', { verb: 'resume', id: halt.scope, version: board.halts_version }),
      ),
    ),
    panel(
      'Pipeline',
      {
        count: board.products.length,
        aside: h('span.quiet', null, `${compact(board.tokens_today)}${budget} tokens today`),
      },
      h('div.board', { tabindex: 0, role: 'group', 'aria-label': 'Phases' }, columns(board)),
      board.products.length === 0 &&
        empty('No products yet', 'Start one with ', code('huddle playbook product add NAME'), '.'),
    ),
    h(
      'div.thirds',
      null,
      records('Handoffs', board.handoffs, 'None is open.', (k) => [
        tag(k.status),
        h('span.quiet', null, `${k.from} → ${k.to}`),
        h('span.grow', { title: k.action }, k.action),
      ]),
      records('Escalations', board.escalations, 'None is open.', (e) => [
        tag(e.tier),
        h('span.quiet', null, e.from),
        h('span.grow', { title: e.question }, e.question),
      ]),
      records('Latest runs', board.runs, ['None yet. ', code('huddle playbook run'), ' starts the scheduler.'], (r) => [
        tag(r.outcome),
        h('span.grow', null, r.agent, r.product && ` on ${r.product}`),
        h('span.figure', null, r.tokens == null ? '–' : compact(r.tokens)),
        h('span.figure', null, r.cost_usd == null ? '–' : dollars(r.cost_usd)),
        when(r.started),
      ]),
    ),
  );
}

function columns(board) {
  const byPhase = Map.groupBy(board.products, (p) => p.phase);
  const phases = [
    ...board.phases,
    ...[...byPhase.keys()].filter((name) => !board.phases.some((p) => p.name === name)).map((name) => ({ name })),
  ];
  return phases.map((phase) =>
    h(
      'section.phase',
      { key: phase.name, 'aria-label': phase.name },
      h('h3', null, phase.name, phase.yours && h('span.quiet', null, 'your gate')),
      h(
        'ul',
        null,
        (byPhase.get(phase.name) ?? []).map((p) =>
          h(
            'li.product',
            { key: p.name, tabindex: -1, 'data-stop': true },
            h('b', null, p.name),
            p.holder
              ? h('span', null, `${p.holder} has the turn`)
              : p.next && h('span.quiet', null, `next: ${p.next.join(', ')}`),
            p.remaining && h('span.quiet', null, p.remaining),
            p.bugs && tag(count(p.bugs.length, 'bug'), 'conflict'),
            board.needs.some((n) => n.product === p.name) && h('a', { href: href('') }, tag('needs you', 'gate')),
          ),
        ),
      ),
    ),
  );
}

function records(title, list, none, line) {
  return panel(
    title,
    { count: list?.length },
    list?.length > 0
      ? h(
          'ul.list.bounded',
          null,
          list.map((r) => h('li.plain', { key: r.id ?? r.agent }, line(r))),
        )
      : h('p.pending', null, none),
  );
}
