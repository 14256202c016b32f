// What has happened: on lanes, as a list, and one event in full.

import { use } from '../api.js';
import { h } from '../dom.js';
import { clock, date } from '../format.js';
import { Pager } from '../more.js';
import { code, empty, facts, filter, matchesFilter, panel, pending, tag, when } from '../parts.js';
import { hubText } from '../quotes.js';
import { href, redraw, row, rows, state } from '../state.js';
import { lanes, sentence, toneOf } from './lanes.js';
import { whyPanel } from './why.js';

const pager = new Pager(150);
let search = '';
let alertsOnly = false;
let frozen = null; // while the reader looks back, on one visit: the marks then, or the page before a number
let width = 600;

const latest = () => rows('mark').sort((a, b) => a.seq - b.seq);

function setFrozen(what) {
  frozen = what && { visit: state.visit, ...what };
  redraw();
}

export function timelineView() {
  if (frozen?.visit !== state.visit) frozen = null;
  const page = frozen?.before && use('history', { before: frozen.before });
  const all = page ? (page.data?.marks ?? []) : (frozen?.marks.map((m) => row('mark', m.seq) ?? m) ?? latest());
  if (all.length === 0 && !frozen)
    return panel(
      'Timeline',
      {},
      empty(
        'Nothing has happened yet',
        'Start an agent in a repository where you have run ',
        code('huddle init'),
        '. Each agent gets a lane, and alerts are drawn between them.',
      ),
    );
  const marks = all.filter(
    (m) => (m.alert || !alertsOnly) && (!search || matchesFilter(search, [sentence(m), m.alert, ...(m.with ?? [])])),
  );
  const open = all.find((m) => String(m.seq) === state.item);
  const earliest = page ? page.data?.earlier : (all.find((m) => m.kind !== 'touch') ?? all[0]).seq;
  const freeze = () => frozen || setFrozen({ marks: all });
  const aside = h(
    'div.aside',
    null,
    filter('Filter events', search, (text) => {
      search = text;
    }),
    h(
      'button',
      {
        type: 'button',
        'aria-pressed': alertsOnly,
        onclick: () => {
          alertsOnly = !alertsOnly;
          redraw();
        },
      },
      'Alerts only',
    ),
    h(
      'button',
      { type: 'button', disabled: !(earliest > 1), onclick: () => setFrozen({ before: earliest }) },
      'Earlier',
    ),
    h(
      'button',
      { type: 'button', class: frozen && 'primary', onclick: () => (frozen ? resume() : freeze()) },
      frozen ? 'Back to live' : 'Pause',
    ),
  );
  return h(
    'div.stack',
    null,
    panel(
      'Timeline',
      { aside },
      marks.length > 0 &&
        h(
          'div.lanes',
          {
            key: frozen?.before ?? 0,
            tabindex: 0,
            role: 'group',
            'aria-label': 'Lanes',
            after: scrollToLatest,
            onclick: freeze,
            onscroll: ({ target: el }) =>
              el.scrollWidth - el.scrollLeft - el.clientWidth > 60 && el.scrollLeft < el.followed - 60 && freeze(),
          },
          lanes(marks, open?.seq, width),
        ),
      marks.length === 0 &&
        (page && !page.data ? pending(page) : empty('No event matches', 'Clear the filter, or look earlier.')),
      legend(),
    ),
    h(
      'div.split.even',
      null,
      panel(
        'Events',
        { count: marks.length },
        h(
          'ul.list.bounded.events',
          { onclick: freeze },
          pager.shown(marks.toReversed()).map((m) => line(m, m === open, h('time', null, clock(m.at)))),
        ),
        pager.button(marks),
      ),
      detail(open),
    ),
  );
}

function resume() {
  setFrozen(null);
  location.replace(href('timeline'));
}

// scrollToLatest keeps the latest mark in view, and measures the available width.
function scrollToLatest(el, fresh) {
  if (fresh || !frozen) el.scrollLeft = el.scrollWidth;
  const selected = el.querySelector('.selected .halo');
  if (selected && selected !== el.revealed && frozen) reveal(el, selected);
  el.revealed = selected;
  el.followed = Math.max(el.scrollLeft, frozen ? (el.followed ?? 0) : 0);
  const measured = el.clientWidth - el.firstChild.offsetWidth;
  if (measured !== width) {
    width = measured;
    redraw();
  }
}

function reveal(el, mark) {
  const [frame, names, spot] = [el, el.firstChild, mark].map((part) => part.getBoundingClientRect());
  if (spot.left < names.right || spot.right > frame.right) el.scrollLeft += spot.left - (names.right + frame.right) / 2;
  if (spot.top < frame.top || spot.bottom > frame.bottom) el.scrollTop += spot.top - (frame.top + frame.bottom) / 2;
}

function legend() {
  const key = (tone, text) => h('span', { 'data-tone': tone }, text);
  return h(
    'p.foot.legend',
    null,
    key('conflict', 'conflict'),
    key('overlap', 'overlap, stale'),
    key('duplicate', 'duplicate'),
    key('context', 'context, note'),
    key('cleared', 'cleared'),
    key('ticket', 'ticket, message'),
    h('span.plain', null, '◇ alert (faint if unheard)  ◆ acted on  · edit or read'),
  );
}

function line(mark, current, time) {
  return h(
    'li',
    { key: mark.seq },
    h(
      'a',
      {
        href: href('timeline', mark.seq),
        'data-stop': true,
        'data-tone': toneOf(mark),
        'aria-current': current ? 'true' : null,
      },
      h('span.grow', { title: sentence(mark) }, h('b', null, mark.agent), ' ', hubText(mark.text)),
      mark.stage && tag(mark.stage),
      mark.acted && tag('acted on', 'cleared'),
      time,
    ),
  );
}

// detail shows the event in the address. Its mark is given if the timeline has it.
function detail(mark) {
  const seq = Number(state.item);
  if (!Number.isSafeInteger(seq) || seq <= 0) {
    const advice = 'For an alert, this says which rule fired, on what evidence, and whether the agent acted on it.';
    return panel('Why', {}, empty('Pick an event', advice));
  }
  if (mark?.alert) return whyPanel(seq);
  const whole = use('event', { seq }, { rev: mark?.text }); // a mark has only the start of a long text
  const event = whole.data;
  if (event?.alert) return whyPanel(seq);
  return panel(
    'Event',
    { class: 'sticky picked' },
    event && !whole.status
      ? facts(['When', date(event.at)], ['What', h('span.text', null, event.agent, ' ', hubText(event.text))])
      : pending(whole),
  );
}

// latestPanel shows the end of the timeline on the overview.
export function latestPanel() {
  const marks = latest()
    .filter((m) => m.kind !== 'touch' && m.kind !== 'join')
    .slice(-12)
    .reverse();
  return panel(
    'Latest',
    { aside: h('a', { href: href('timeline') }, 'Timeline') },
    marks.length > 0
      ? h(
          'ul.list.events.roomy',
          null,
          marks.map((m) => line(m, false, when(m.at))),
        )
      : h('p.pending', null, 'Nothing has happened yet.'),
  );
}
