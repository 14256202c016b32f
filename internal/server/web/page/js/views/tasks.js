// The bridge's tasks, and one of them as it streams.

import { button } from '../actions.js';
import { use } from '../api.js';
import { h } from '../dom.js';
import { cost, number, tokens } from '../format.js';
import { code, empty, facts, panel, pending, tag, when } from '../parts.js';
import { href, row, state } from '../state.js';
import { permissionControls, toolName } from './permission.js';
import { transcript } from './transcript.js';

export const isFinal = (t) => ['completed', 'failed', 'canceled'].includes(t.state);

// sources returns where the team's tasks are run: by the hub that leads it and, if that is
// one that this machine has joined, here too. Each is a prefix of the routes, and its answer.
// The feed says when a task of its own hub has changed, but not one of another replica's, or here.
function sources() {
  const prefixes = state.you === state.session.member ? [''] : ['', 'here/'];
  return prefixes.map((at) => ({
    at,
    answer: use(`${at}tasks`, {}, { every: at ? 1000 : 10_000, rev: row('team', 'team')?.task_changes ?? 0 }),
  }));
}

// tasks lists them, the newest first. A call to a team's peer is a task here, and another on the hub
// that forwards it. Only the first is listed, since an answer or a cancel is passed on from there.
function tasks() {
  const all = sources().flatMap(({ at, answer }) => (answer.data?.tasks ?? []).map((t) => ({ ...t, at })));
  const sourceOf = new Map(all.map((t) => [t.id, t.at]));
  const continuesAnother = (t) => sourceOf.has(t.forwards) && sourceOf.get(t.forwards) !== t.at;
  return all.filter((t) => !continuesAnother(t)).sort((a, b) => Date.parse(b.created) - Date.parse(a.created));
}

export const openTasks = () => tasks().filter((t) => !isFinal(t));

// taskAnswers returns the answer of each hub that lists tasks.
export const taskAnswers = () => sources().map(({ answer }) => answer);

const unlisted = () => sources().some(({ answer: { data } }) => data?.total > data?.tasks?.length);

const callerOf = (t) => t.caller.agent || t.caller.member || 'you';

const stateTag = (t) => tag(t.state === 'input-required' ? 'waiting' : t.state);

export function tasksView() {
  const [{ answer }] = sources();
  const list = tasks();
  if (list.length === 0) {
    return panel(
      'Tasks',
      {},
      answer.data
        ? empty(
            'No tasks yet',
            'Call another agent with ',
            code('huddle ask'),
            ' or ',
            code('huddle verify'),
            ', and its reply streams here. ',
            code('huddle peers'),
            ' lists who can be called.',
          )
        : pending(answer),
    );
  }
  // The newest is pinned in the address, so that a newer one does not take its place on screen.
  if (!state.item) location.replace(href('tasks', list[0].id));
  const open = list.find((t) => t.id === state.item);
  return h(
    'div.split.even',
    null,
    panel(
      'Tasks',
      {
        count: Math.max(answer.data?.total ?? 0, list.length),
        aside: h(
          'span.columns',
          { 'aria-hidden': true },
          h('span.figure', null, 'Tokens'),
          h('span.figure', null, 'Cost'),
        ),
      },
      h(
        'ul.list.tasks',
        null,
        list.map((t) =>
          h(
            'li',
            { key: t.id },
            h(
              'a',
              { href: href('tasks', t.id), 'data-stop': true, 'aria-current': t === open ? 'true' : null },
              h('span.status', null, stateTag(t)),
              h('b', null, t.peer),
              h('span.grow', null, t.title),
              h('span.figure', { title: 'Tokens' }, tokens(t.usage)),
              h('span.figure', { title: 'Cost' }, cost(t.usage)),
              when(t.created),
            ),
          ),
        ),
      ),
      unlisted() && h('p.foot', null, 'Older ones are listed by ', code('huddle tasks'), '.'),
    ),
    open
      ? taskPanel(open)
      : state.item &&
          panel(
            'Task',
            { class: 'picked' },
            empty('That task is not among the latest', 'Show it with ', code('huddle tasks'), '.'),
          ),
  );
}

function taskPanel(t) {
  const { input_tokens: read, output_tokens: written } = t.usage;
  const figure = (n, what) => n != null && `${number(n)} ${what}`;
  return panel(
    'Task',
    {
      class: 'sticky picked',
      aside: h(
        'div.aside',
        null,
        stateTag(t),
        !isFinal(t) && button('Cancel', `cancel ${t.id}`, `${t.at}cancel`, { id: t.id }),
      ),
    },
    facts(
      ['Call', [callerOf(t), ' → ', h('b', null, t.peer), ' ', h('span.quiet', null, code(t.id))]],
      ['Folder', t.dir && code(t.dir)],
      ['Tokens', [figure(read, 'in'), figure(written, 'out')].filter(Boolean).join(', ') || 'not reported'],
      ['Cost', t.usage.cost_usd == null ? 'not reported' : cost(t.usage)],
      ['Failed', t.cause],
    ),
    transcript(t, isFinal(t)),
    t.permission && h('div.foot', null, h('p', null, `It asks to run ${toolName(t)}.`), permissionControls(t)),
  );
}
