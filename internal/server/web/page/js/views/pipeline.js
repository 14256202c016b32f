// The playbook's view: its products by phase, each with what happens next or why it waits.

import { button } from '../actions.js';
import { h } from '../dom.js';
import { compact, count, dollars } from '../format.js';
import { folded } from '../more.js';
import { code, empty, panel, pending, tag, when } from '../parts.js';
import { hubText } from '../quotes.js';
import { href, state } from '../state.js';
import { advancePanel } from './decisions.js';
import { playbook, rejection } from './playbook.js';

const NOTE_LINES = 3; // of a record's text, until the person asks for all
const TIERS = { department: 'its department', general: 'the other departments', person: 'you' };

export function playbookView() {
  const resource = playbook();
  if (!resource.data) return panel('Playbook', {}, pending(resource));
  const { board } = resource.data;
  if (!board) return panel('Playbook', {}, noPlaybook());
  return h(
    'div.stack',
    null,
    banners(board),
    pipelinePanel(board),
    advancePanel(),
    h(
      'div.thirds',
      null,
      records('Handoffs', board.handoffs, 'None is open.', handoff),
      records('Escalations', board.escalations, 'None is open.', escalation),
      records('Latest runs', board.runs, ['None yet. ', code('huddle playbook run'), ' starts the scheduler.'], run),
    ),
  );
}

function noPlaybook() {
  if (state.session.member) {
    return empty('The playbook is in your own checkout', 'Read it there with ', code('huddle playbook status'), '.');
  }
  const advice = ['Start one with ', code('huddle playbook init'), ' where you ran ', code('huddle ui')];
  return empty('This team has no playbook', advice, ', and it appears here.');
}

// banners say what stops the playbook, or makes the rest of this view unreliable.
function banners(board) {
  const { status, error } = playbook();
  const banner = (key, title, ...text) => h('p.banner', { key }, h('b', null, title), ' ', text);
  const resume = (halt) =>
    button('Resume', 'resume', 'playbook/act', { verb: 'resume', id: halt.scope, version: board.halts_version });
  return [
    status > 0 && banner('error', 'This may be out of date.', hubText(error)),
    board.needs.filter((n) => n.kind === 'repair').map((n) => banner(n.id, 'A file needs mending.', hubText(n.text))),
    board.halts.map((k) => banner(`${k.file} ${k.line}`, `Halted: ${k.scope}.`, k.reason, ' ', resume(k))),
  ];
}

function pipelinePanel(board) {
  const budget = board.daily_tokens > 0 ? ` of ${compact(board.daily_tokens)}` : '';
  const aside = h('span.quiet', null, `${compact(board.tokens_today)}${budget} tokens today`);
  const general = outlook(board.general);
  return panel(
    'Pipeline',
    { count: board.products.length, aside },
    h('div.board', { tabindex: 0, role: 'group', 'aria-label': 'Phases' }, columns(board)),
    board.products.length === 0 &&
      empty('No products yet', 'Start one with ', code('huddle playbook product add NAME'), '.'),
    general.length > 0 && h('div.foot', null, h('b', null, 'Work on no product'), general),
  );
}

function columns(board) {
  const byPhase = Map.groupBy(board.products, (p) => p.phase);
  const unplanned = [...byPhase.keys()].filter((name) => !board.phases.some((p) => p.name === name));
  return [...board.phases, ...unplanned.map((name) => ({ name }))].map((phase) =>
    h(
      'section.phase',
      { key: phase.name, 'aria-label': phase.name },
      h('h3', null, phase.name, phase.yours && h('span.quiet', null, 'your gate')),
      h(
        'ul',
        null,
        byPhase.get(phase.name)?.map((p) => product(board, p)),
      ),
    ),
  );
}

function product(board, p) {
  return h(
    'li.product',
    { key: p.name, tabindex: -1, 'data-stop': true },
    h('b', null, p.name),
    rejection(board, p.name),
    outlook(p.outlook),
    p.remaining && h('span.quiet', null, p.remaining),
    p.bugs && tag(count(p.bugs.length, 'bug'), 'conflict'),
    board.needs.some((n) => n.product === p.name) && h('a', { href: href('') }, tag('needs you', 'gate')),
  );
}

// outlook lists who is at work, what the scheduler starts next, and why the rest waits.
function outlook({ running = [], next = [], waits = [] }) {
  const line = (label, tone, text) => h('p', null, tag(label, tone), ' ', text);
  const step = ({ agent, reason }) => agent ?? (reason === 'rejected' ? 'It is sent back.' : 'Its gates are checked.');
  return [
    ...running.map((agent) => line('running', 'running', agent)),
    ...next.map((task) => line('next', 'next', step(task))),
    ...waits.map((w) => line(w.stuck ? 'stuck' : 'waits', w.stuck ? 'stuck' : 'waits', hubText(w.text))),
  ];
}

// records is a panel of rows, each of which describe gives as {about, texts}.
function records(title, list, none, describe) {
  if (!list?.length) return panel(title, {}, h('p.pending', null, none));
  const item = (record) => {
    const key = record.id ?? record.agent;
    const { about, texts } = describe(record);
    const paragraph = (text, i) =>
      text && folded(`${title} ${key} ${i}`, text, NOTE_LINES, (shown) => h(i ? 'p.text.said' : 'p.text', null, shown));
    return h('li.card', { key }, h('p.about', null, about), texts.map(paragraph));
  };
  return panel(title, { count: list.length }, h('ul', null, list.map(item)));
}

const handoff = (k) => ({
  about: [tag(k.status), h('span.title.quiet', null, `${k.from} → ${k.to}`)],
  texts: [k.action, k.note],
});

function escalation(e) {
  const answered = e.status === 'done' || e.status === 'failed';
  const who = answered ? `${e.from} has yet to read the answer` : `${e.from} asks ${TIERS[e.tier]}`;
  return {
    about: [answered ? tag('answered', 'done') : tag('open', 'waiting'), h('span.title.quiet', null, who)],
    texts: [e.question, e.note],
  };
}

const run = (r) => ({
  about: [
    tag(r.outcome),
    h('span.title', null, r.agent, r.product && ` on ${r.product}`),
    h('span.figure', { title: 'Tokens' }, r.tokens == null ? '–' : compact(r.tokens)),
    h('span.figure', { title: 'Cost' }, r.cost_usd == null ? '–' : dollars(r.cost_usd)),
    when(r.started),
  ],
  texts: [r.note],
});
