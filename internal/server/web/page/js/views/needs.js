// What waits for the person, each with the means to answer it.

import { answer, button, message } from '../actions.js';
import { h } from '../dom.js';
import { code, empty, panel, tag, when } from '../parts.js';
import { href, redraw, rows, state } from '../state.js';
import { waitingForYou } from './board.js';
import { conflictMessage } from './conflicts.js';
import { playbookNeeds } from './playbook.js';
import { openTasks, permissionNeed } from './tasks.js';

const SHOWN = 5;
let activeKey = ''; // the need last turned to, which stays on screen whatever comes before it
let all = false;

const oldestFirst = (time) => (a, b) => Date.parse(a[time]) - Date.parse(b[time]);

// needs lists them as {key, kind, title, at, text, controls}, the most pressing first.
export function needs() {
  const tickets = rows('ticket').filter(forPerson).sort(oldestFirst('opened'));
  return [
    ...openTasks()
      .filter((t) => t.permission)
      .sort(oldestFirst('updated'))
      .map(permissionNeed),
    ...tickets.filter((k) => k.urgent).map(ticketNeed),
    ...rows('conflict')
      .filter((c) => c.neglect)
      .sort((a, b) => a.id.localeCompare(b.id))
      .map(conflictNeed),
    ...tickets.filter((k) => !k.urgent).map(ticketNeed),
    ...playbookNeeds(),
    ...rows('letter')
      .filter((m) => m.to === me())
      .sort((a, b) => a.seq - b.seq)
      .map(inboxNeed),
  ];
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
    kind: 'conflict',
    at: c.changed,
    title: [
      h('a', { href: href('conflicts', c.id) }, code(c.file)),
      ' between ',
      h('b', null, c.sides[0].name),
      ' and ',
      h('b', null, c.sides[1].name),
    ],
    text: c.neglect,
    controls: () => conflictMessage(c),
  };
}

export function card(need) {
  const engage = () => {
    activeKey = need.key;
  };
  return h(
    'li.need',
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
    need.text && h('p.text', null, need.text),
    need.controls(),
  );
}

export function needsPanel() {
  const list = needs();
  const visible = list.filter((need, i) => all || i < SHOWN || need.key === activeKey);
  const others = rows('ticket')
    .filter((k) => !forPerson(k))
    .sort(oldestFirst('opened'));
  return panel(
    'Needs you',
    { count: list.length, class: 'brief' },
    list.length > 0
      ? h('ul.needs', null, visible.map(card))
      : empty(
          waitingForYou() > 0 ? 'Nothing else needs you' : 'Nothing needs you',
          'Tickets, permission requests, the playbook’s gates and neglected conflicts appear here.',
        ),
    (all ? list.length > SHOWN : visible.length < list.length) &&
      h(
        'button.more',
        {
          type: 'button',
          onclick: () => {
            all = !all;
            redraw();
          },
        },
        all ? 'Show fewer' : `Show ${list.length - visible.length} more`,
      ),
    others.length > 0 &&
      h(
        'details.others',
        null,
        h('summary', null, 'Tickets that agents have', h('span.count', null, others.length)),
        h('ul.needs', null, others.slice(0, 100).map(ticketNeed).map(card)),
      ),
  );
}
