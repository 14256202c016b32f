// What the playbook needs of the person, as cards.

import { answer, button } from '../actions.js';
import { use } from '../api.js';
import { control } from '../controls.js';
import { h } from '../dom.js';
import { count } from '../format.js';
import { Pager } from '../more.js';
import { code, spelled, tag, when } from '../parts.js';
import { plainHubText } from '../quotes.js';
import { href, redraw, state } from '../state.js';

const NOTE = { label: 'A note for the record', required: false, isDecision: true };
const filesPager = new Pager(5);
let advancing = false; // the hub is checking a product's gates for the person

// playbook returns the hub's answer. Only the owner of this machine has its files, and the key that signs
// approvals. No event announces a change to the files, so they are polled: seldom, unless their view is open.
export function playbook() {
  if (state.session.member) return { data: { board: null } };
  const ask = () => use('playbook', {}, { every: pollInterval(), rev: `${state.view} ${advancing}` });
  advancing = ask().data?.advance?.state === 'running';
  return ask();
}

function pollInterval() {
  if (advancing) return 400;
  return state.view === 'playbook' ? 2000 : 5000;
}

export function playbookNeeds() {
  const { board } = playbook().data ?? {};
  if (!board) return [];
  const current = new Set(board.needs.map(reviewKey));
  reviewed = new Map([...reviewed].filter(([key]) => current.has(key)));
  return board.needs.map((n) => ({
    key: needKey(n),
    kind: n.kind,
    title: productLink(n),
    text: plainHubText(n.text),
    ...cards[n.kind]?.(n, board),
  }));
}

// By kind of need, what its card has beyond the title and the text.
const cards = {
  approval: approvalCard,
  acceptance: termsCard,
  advance: advanceCard,
  answer: (n, board) => {
    const escalation = board.escalations?.find((e) => e.id === n.id);
    return escalation ? blockerCard(n, escalation) : handoffCard(n, board);
  },
  repair: (n) => ({ controls: () => h('p.quiet', null, 'Mend the file, then run ', code(n.command), '.') }),
  stuck: stuckCard,
};

const needKey = (n) => `playbook ${n.kind} ${n.id}`;
const productLink = (n) => h('a', { href: href('playbook') }, n.product || 'The playbook');

// choice is one of the choices of [answer], for the version of a need that the page has.
const choice = (n, label, verb, id = n.id) => ({
  label,
  route: 'playbook/act',
  body: (text) => ({ verb, id, text, version: n.version }),
});

const press = (n, label, body) => button(label, needKey(n), 'playbook/act', { ...body, version: n.version }, 'primary');

function advanceCard(n) {
  const controls = () => {
    const { advance } = playbook().data;
    if (advancing) return h('p.quiet', null, `The gates of ${advance.product} are being checked.`);
    return h('div.answer', null, press(n, 'Advance', { verb: 'advance', id: n.product, started: advance?.started }));
  };
  return { kind: 'gate', controls };
}

function approvalCard(n, board) {
  const controls = () => {
    const again = reviewAgain(n, 'Its files have changed since this card was first shown.');
    const choices = again ? [] : [choice(n, 'Approve', 'approve', n.product), choice(n, 'Reject', 'reject', n.product)];
    return [rejection(board, n.product), files(n), again?.warning, answer(needKey(n), NOTE, choices, again?.button)];
  };
  return { kind: 'gate', controls };
}

// rejection reminds the person why they have rejected a product, if that still stands.
export function rejection(board, product) {
  const found = board.decisions.find((d) => d.rejection?.product === product)?.rejection;
  return found && h('p.text', null, tag('you rejected it', 'rejected'), ' ', found.note);
}

// files lists what an approval would sign, the last changed first.
function files({ files: latest = [], file_count: total = 0, files_error: error }) {
  if (error) return h('p.changed', null, `Its files cannot be read: ${error}`);
  const file = (f) => h('li', { key: f.path }, code(spelled(f.path)), ' ', when(f.modified));
  const earlier = total - latest.length;
  return h(
    'div.signs',
    null,
    h('p.quiet', null, `Approving signs ${count(total, 'file')}.`),
    h('ul', { 'aria-label': 'Files to sign' }, filesPager.shown(latest).map(file)),
    filesPager.button(latest, 'fold') ?? (earlier > 0 && h('p.quiet', null, `and ${earlier} that changed earlier`)),
  );
}

function termsCard(n, { terms: { terms, pending, digest } }) {
  const controls = () => {
    const again = reviewAgain(n, 'The terms have changed since this card was first shown.');
    const lines = terms.map((term) => `${pending.includes(term) ? '+' : ' '} ${spelled(term)}`);
    const next = again?.button ?? press(n, 'Accept', { verb: 'accept', id: digest });
    return [h('pre.input', null, lines.join('\n')), again?.warning, h('div.answer', null, next)];
  };
  return { kind: 'terms', text: 'On this machine, the playbook would (+ is new):', controls };
}

function blockerCard(n, { from, question }) {
  return {
    kind: 'blocker',
    title: [h('b', null, from), ' asks', n.product && [' about ', productLink(n)]],
    text: question,
    controls: () => answer(needKey(n), { label: `Your answer to ${from}` }, [choice(n, 'Answer', 'answer')]),
  };
}

// By a handoff's status, the verbs that the person can choose from, by label.
const HANDOFF_STEPS = {
  done: { Verify: 'verify', Reopen: 'reopen' },
  failed: { Reopen: 'reopen', 'Cancel it': 'cancel' },
  pending: { Done: 'done', Cannot: 'fail' },
};

function handoffCard(n, board) {
  const status = board.handoffs?.find((k) => k.id === n.id)?.status;
  const steps = Object.entries(HANDOFF_STEPS[status] ?? HANDOFF_STEPS.pending);
  const choices = steps.map(([label, verb]) => choice(n, label, verb));
  return { kind: 'handoff', controls: () => answer(needKey(n), NOTE, choices) };
}

function stuckCard(n) {
  const note = n.run?.note;
  const controls = () => [
    note && !plainHubText(n.text).includes(note) && h('p.text.said', null, note),
    h('p.quiet', null, 'Once the cause is mended, run ', code(n.command), '.'),
  ];
  return { controls };
}

// By need, the version that the person has been shown. It is replaced only when they say
// that they have looked again, since reading files or terms takes longer than a glance.
let reviewed = new Map();

const reviewKey = (n) => JSON.stringify([state.team, n.kind, n.kind === 'acceptance' ? '' : n.id]);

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
