// Who is doing what, and the sheet that shows one agent and writes to it.

import { answer, mayAct, message } from '../actions.js';
import { use } from '../api.js';
import { h } from '../dom.js';
import { ago, byName, count } from '../format.js';
import { Pager } from '../more.js';
import { code, empty, facts, filter, matchesFilter, panel, sheet, tag, when } from '../parts.js';
import { href, row, rows, state } from '../state.js';

const pager = new Pager(50); // more than a screen holds
let search = '';

const matches = (a) =>
  matchesFilter(search, [a.name, a.client, a.role, a.branch, a.state, a.intent, ...(a.latest ?? [])]);
const base = (path) => path.replace(/^.*\/(?=.)/, '');

export const presence = (name, status) => h('span.presence', { 'data-state': status, title: name }, name);

export function agentsPanel() {
  const agents = rows('agent');
  const found = (search ? agents.filter(matches) : agents).sort((a, b) => byName(a.name, b.name));
  const conflicted = new Set(
    rows('conflict')
      .filter((c) => !c.easy)
      .flatMap((c) => c.sides.flatMap((s) => (s.agents ?? []).map((name) => `${name} ${c.file}`))),
  );
  const aside =
    agents.length > 0 &&
    h(
      'div.aside',
      null,
      h('span.quiet.wide-only', null, `${agents.filter((a) => a.state === 'busy').length} busy`),
      filter('Filter agents', search, (text) => {
        search = text;
      }),
      mayAct() && h('a.button', { href: href('', 'all') }, 'Message all'),
    );
  return panel(
    'Agents',
    { count: agents.length, aside },
    agents.length === 0 &&
      empty(
        'No agent is here yet',
        'Run ',
        code('huddle init'),
        ' in your repository, then start an agent there. It appears at its first step.',
      ),
    agents.length > 0 &&
      found.length === 0 &&
      empty('No agent matches', 'The filter looks at names, clients, branches, intents and files.'),
    found.length > 0 &&
      h(
        'table.agents',
        null,
        h(
          'thead',
          null,
          h(
            'tr',
            null,
            ['Agent', 'State', 'Client', 'Branch', 'Intent', 'Files', 'Seen'].map((name) =>
              h('th', { scope: 'col', class: name.toLowerCase() }, name),
            ),
          ),
        ),
        h(
          'tbody',
          null,
          pager.shown(found).map((a) => agentRow(a, conflicted)),
        ),
      ),
    pager.button(found),
  );
}

const described = new WeakMap(); // by agent's row; to give the same description again costs no drawing

function agentRow(a, conflicted) {
  const files = a.latest ?? a.domain ?? [];
  const clashing = files.filter((f) => conflicted.has(`${a.name} ${f}`));
  const context = [ago(a.seen), ...clashing].join('\n');
  if (described.get(a)?.context !== context) described.set(a, { context, row: describe(a, files, clashing) });
  return described.get(a).row;
}

function describe(a, files, clashing) {
  return h(
    'tr',
    { key: a.name },
    h('th.agent', { scope: 'row' }, h('a', { href: href('', a.name), 'data-stop': true }, presence(a.name, a.state))),
    h('td.state', null, a.state),
    h('td.client', null, a.client),
    h('td.branch', { title: a.branch }, a.branch),
    h('td.intent', { title: a.intent }, a.intent),
    h(
      'td.files',
      { title: files.join('\n') },
      files.map((f) => h('span', { key: f, class: clashing.includes(f) && 'clash' }, base(f))),
    ),
    h('td.seen', null, when(a.seen)),
  );
}

export function agentSheet() {
  const name = state.item;
  if (!name) return null;
  const a = row('agent', name);
  const close = () => location.hash === href('', name) && location.replace(href(''));
  const compose = answer(
    `message ${name}`,
    { label: `Message to ${name}`, rows: 3, sent: () => document.querySelector('dialog')?.close() },
    [message(name)],
  );
  if (name === 'all')
    return sheet('All agents', close, h('p.quiet', null, 'Each one hears it at its next step.'), compose);
  const detail = use('agent', { name }, { rev: JSON.stringify(a) }).data;
  const paths = (list, total) =>
    list?.length > 0 &&
    h(
      'ul.paths',
      null,
      list.map((p) => h('li', { key: p }, code(p))),
      total > list.length && h('li.quiet', null, `and ${total - list.length} more`),
    );
  return sheet(
    name,
    close,
    a
      ? facts(
          ['State', [tag(a.state), ' ', when(a.seen)]],
          ['Client', a.client],
          ['Role', a.role],
          ['Subagent of', a.parent],
          ['Branch', a.branch && code(a.branch)],
          ['Checkout', detail?.checkout && code(detail.checkout)],
          ['Intent', a.intent && h('span.text', null, detail?.intent ?? a.intent)],
          ['Will change', paths(detail?.domain)],
          ['Has changed', paths(detail?.changed, detail?.changes)],
          ['Unheard', a.waiting > 0 && count(a.waiting, 'alert')],
        )
      : h('p.quiet', null, 'It is not here now. A message waits until it is resumed.'),
    compose,
  );
}
