// The board: a row for each piece of unlanded work, with what needs the person first.

import { h } from '../dom.js';
import { byName, count } from '../format.js';
import { viewButton } from '../more.js';
import { panel, tag, when } from '../parts.js';
import { hubText } from '../quotes.js';
import { href, rows, state } from '../state.js';
import { landButton } from './land.js';

const STATES = ['asks', 'stalled', 'blocked', 'working', 'idle', 'ready'];
// By the state of a row's background tests, the label and the tone of its tag.
const TEST_TAGS = {
  running: ['testing', 'running'],
  passed: ['tests pass', 'done'],
  failed: ['tests fail', 'failed'],
  broken: ['tests fail', 'failed'],
};
const SHOWN = 12;
const SHOWN_AGENTS = 3;
let all = false;

const label = (w) => [w.member, w.branch].filter(Boolean).join(':');
const byNeed = (a, b) =>
  STATES.indexOf(a.state) - STATES.indexOf(b.state) ||
  Date.parse(b.since) - Date.parse(a.since) ||
  byName(label(a), label(b));

// waitingForYou counts the person's own agents that ask or have stalled.
export const waitingForYou = () =>
  rows('work')
    .filter((w) => (w.member ?? '') === state.you)
    .flatMap((w) => w.waiting ?? []).length;

export function boardPanel() {
  const work = rows('work').sort(byNeed);
  if (work.length === 0) return null;
  const toggle = () => {
    all = !all;
  };
  return panel(
    'Work',
    { count: work.length, aside: landButton(work) },
    h('ul.work-rows', null, (all ? work : work.slice(0, SHOWN)).map(workRow)),
    work.length > SHOWN && viewButton(all ? 'Show fewer' : `Show ${work.length - SHOWN} more`, toggle),
  );
}

function size(w) {
  if (w.files === 0) return 'no changes';
  return w.commits > 0 ? `${count(w.files, 'file')}, ${count(w.commits, 'commit')}` : count(w.files, 'file');
}

const testTag = (tests) => tag(...(TEST_TAGS[tests.state] ?? ['not tested']));

function workRow(w) {
  const unnamed = w.agents.length - SHOWN_AGENTS;
  return h(
    'li',
    { key: w.id ?? w.agents[0] },
    h('span.state', null, tag(w.state)),
    h('code.branch', { title: w.checkout }, label(w)),
    h('span.task', { title: w.task }, w.task),
    h(
      'span.who',
      { title: w.agents.join('\n') },
      w.agents.slice(0, SHOWN_AGENTS).map((name) => h('a', { key: name, href: href('', name) }, name)),
      unnamed > 0 && `+${unnamed}`,
    ),
    h('span.size', { title: w.changed?.join('\n') }, size(w)),
    h('span.age', null, when(w.since)),
    (w.waiting ?? []).map((wait) =>
      h(
        'p.why',
        { key: wait.agent },
        h('b', null, wait.agent),
        ' ',
        hubText(wait.text),
        ' · ',
        when(wait.since),
        wait.gone && ' · has gone',
      ),
    ),
    w.detail && h('p.why', { key: 'detail' }, hubText(w.detail)),
    w.tests_detail && h('p.why', { key: 'tests' }, testTag(w.tests), ' ', hubText(w.tests_detail)),
  );
}
