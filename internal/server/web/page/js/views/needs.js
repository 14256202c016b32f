// What waits for the person, each with the means to answer it.

import { answer, button, message } from '../actions.js';
import { h } from '../dom.js';
import { attempt, explain } from '../errors.js';
import { folded, Pager, viewButton } from '../more.js';
import { code, empty, panel, tag, when } from '../parts.js';
import { plainHubText } from '../quotes.js';
import { href, row, rows, state } from '../state.js';
import { waitingForYou } from './board.js';
import { playbookDecisions } from './decisions.js';
import { conflictMessage, subject } from './lines.js';
import { permissionNeed } from './permission.js';
import { playbook, playbookNeeds } from './playbook.js';
import { openTasks, taskAnswers } from './tasks.js';

const SHOWN = 5;
const TEXT_LINES = 6; // of a card, until the person asks for all
const othersPager = new Pager(100);
let activeKey = ''; // the need last turned to, which stays on screen whatever comes before it
let all = false;

const oldestFirst = (time) => (a, b) => Date.parse(a[time]) - Date.parse(b[time]);

// The sources of needs, the most pressing first. Answers are those that a source must ask the hub for.
const sources = [
  { name: 'Requests for permission', list: permissionNeeds, answers: taskAnswers },
  { name: 'Urgent tickets', list: () => ticketNeeds((k) => forPerson(k) && k.urgent) },
  { name: 'Conflicts', list: conflictNeeds },
  { name: 'Tickets', list: () => ticketNeeds((k) => forPerson(k) && !k.urgent) },
  { name: 'The playbook’s requests', list: playbookNeeds, answers: () => [playbook()] },
  { name: 'Messages', list: inboxNeeds },
];

// needs lists them as {key, kind, title, at, text, controls}. A source that fails hides no other's needs,
// and is a need itself, so that the page never says that nothing waits when it does not know.
export const needs = () =>
  sources.flatMap(({ name, list, answers }) => {
    const failure = (text) => ({ key: name, kind: 'failed', title: `${name} cannot be read`, text });
    const read = () => {
      const refused = state.online && answers?.().find((a) => a.status);
      return refused ? [failure(plainHubText(refused.error)), ...list()] : list();
    };
    return attempt(read, (e) => [failure(explain(e))]);
  });

function permissionNeeds() {
  const asking = openTasks().filter((t) => t.permission);
  return asking.sort(oldestFirst('updated')).map(permissionNeed);
}

const ticketNeeds = (keep) => rows('ticket').filter(keep).sort(oldestFirst('opened')).map(ticketNeed);

function conflictNeeds() {
  const neglected = rows('conflict').filter((c) => c.neglect);
  return neglected.sort((a, b) => a.id.localeCompare(b.id)).map(conflictNeed);
}

function inboxNeeds() {
  const mine = rows('letter').filter((m) => m.to === me());
  return mine.sort((a, b) => a.seq - b.seq).map(inboxNeed);
}

const me = () => (state.you ? `${state.you}/person` : 'person');
const forPerson = (k) => (k.taker ?? k.to) === me();

function ticketNeed(k) {
  const key = `ticket ${k.id}`;
  const holder = k.taker ? ` · taken by ${k.taker}` : !forPerson(k) && ` · for ${k.to}`;
  return {
    key,
    kind: k.urgent ? 'urgent' : 'ticket',
    at: k.opened,
    text: k.text,
    title: [h('b', null, k.opener), ` opened ${k.id}`, holder],
    controls: () =>
      answer(
        key,
        { label: `Your answer to ${k.opener}`, required: false },
        [
          {
            label: 'Close ticket',
            to: k.opener,
            route: 'ticket',
            body: (text) => ({ action: 'close', id: k.id, text }),
          },
        ],
        !k.taker && button('Take', key, 'ticket', { action: 'take', id: k.id }),
      ),
  };
}

function closedTicket(k) {
  const key = `closed ${k.id}`;
  return {
    key,
    kind: 'closed',
    settled: true,
    at: k.closed,
    text: k.text,
    title: [h('b', null, k.closer), ` closed ${k.id}, from ${k.opener}`],
    outcome: k.outcome,
    controls: () => h('div.answer', null, button('Reopen', key, 'ticket', { action: 'reopen', id: k.id })),
  };
}

function inboxNeed(m) {
  const key = `letter ${m.seq}`;
  return {
    key,
    kind: 'message',
    at: m.at,
    text: m.text,
    title: [h('b', null, m.from), ' wrote to you'],
    controls: () =>
      answer(
        key,
        { label: `Reply to ${m.from}` },
        [{ ...message(m.from, 'Reply'), body: (text) => ({ to: m.from, text, answers: m.seq }) }],
        button('Dismiss', key, 'dismiss', { seq: m.seq }),
      ),
  };
}

function conflictNeed(c) {
  return {
    key: `conflict ${c.id}`,
    kind: c.break ? 'broken' : 'conflict',
    at: c.changed,
    title: [
      h('a', { href: href('conflicts', c.id) }, subject(c)),
      c.file ? ' between ' : ' fail on the merge of ',
      h('b', null, c.sides[0].name),
      ' and ',
      h('b', null, c.sides[1].name),
    ],
    text: plainHubText(c.neglect),
    controls: () => conflictMessage(c),
  };
}

// card draws a need, or something settled, which also has an outcome.
function card(need) {
  const engage = () => {
    activeKey = need.key;
  };
  return h(
    need.settled ? 'li.card.settled' : 'li.card.need',
    {
      key: need.key,
      tabindex: -1,
      'data-stop': true,
      'data-tone': need.kind,
      oninput: engage,
      onpointerdown: engage,
      onkeydown: (e) => {
        if (e.key !== 'Enter' || e.target !== e.currentTarget) return;
        e.preventDefault();
        e.target.querySelector('textarea, button, a')?.focus();
      },
    },
    h('p.about', null, tag(need.kind), h('span.title', null, need.title), need.at && when(need.at)),
    need.text && folded(need.key, need.text, TEXT_LINES, (text) => h('p.text', null, text)),
    need.outcome && folded(`${need.key} outcome`, need.outcome, TEXT_LINES, (text) => h('p.text.said', null, text)),
    need.controls && attempt(need.controls, (e) => h('p.changed', null, explain(e))),
  );
}

export function needsPanel() {
  const list = needs();
  const visible = list.filter((need, i) => all || i < SHOWN || need.key === activeKey);
  const others = ticketNeeds((k) => !forPerson(k));
  const closed = rows('closed').map(closedTicket).sort(oldestFirst('at')).reverse();
  const settled = [...attempt(playbookDecisions, () => []), ...closed]; // a failure of the playbook's is in the list
  const toggle = () => {
    all = !all;
  };
  return panel(
    'Needs you',
    { count: list.length, class: 'brief' },
    list.length > 0 ? h('ul.needs', null, visible.map(card)) : noNeeds(),
    (all ? list.length > SHOWN : visible.length < list.length) &&
      viewButton(all ? 'Show fewer' : `Show ${list.length - visible.length} more`, toggle),
    row('team', 'team').inbox_full &&
      h('p.foot', null, 'Only the latest messages are kept here. Older ones are in ', code('huddle log'), '.'),
    foldedCards('Tickets that agents have', others.length, othersPager.shown(others), othersPager.button(others)),
    foldedCards('Settled lately', settled.length, settled),
  );
}

// noNeeds stands for an empty list. It says that nothing waits only if every source has said so.
function noNeeds() {
  const advice = 'Tickets, permission requests, the playbook’s gates and neglected conflicts appear here.';
  const answered = sources.flatMap(({ answers }) => answers?.() ?? []).every((a) => a.data && !a.error);
  if (!state.online || !answered) return empty('Waiting for the hub', advice);
  return empty(waitingForYou() > 0 ? 'Nothing else needs you' : 'Nothing needs you', advice);
}

function foldedCards(title, total, shown, more) {
  if (total === 0) return null;
  return h(
    'details.others',
    { key: title },
    h('summary', null, title, h('span.count', null, total)),
    h('ul.needs', null, shown.map(card)),
    more,
  );
}
