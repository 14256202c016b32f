// A peer's request to run a tool, with the buttons that answer it.

import { button } from '../actions.js';
import { h } from '../dom.js';
import { folded } from '../more.js';
import { spelled } from '../parts.js';
import { href } from '../state.js';

const INPUT_LINES = 16; // of each of a tool's arguments, until the person asks for all

const requestKey = (t) => `permission ${t.id} ${t.updated}`;

export const toolName = ({ permission: { tool } }) => spelled(tool.title || tool.kind || 'a tool');

export function permissionNeed(t) {
  return {
    key: requestKey(t),
    kind: 'permission',
    at: t.updated,
    text: t.permission.reason,
    title: [
      h('b', null, t.peer),
      ` asks to run ${toolName(t)}, for `,
      h('a', { href: href('tasks', t.id) }, t.title || t.id),
    ],
    controls: () => permissionControls(t),
  };
}

export function permissionControls(t) {
  const { input, paths } = t.permission.tool;
  const choice = (label, allow, kind) =>
    button(label, `permit ${t.id}`, `${t.at}permit`, { id: t.id, asked: t.updated, allow }, kind);
  const argument = ([name, text]) => [
    name && h('dt', null, spelled(name)),
    h(
      'dd',
      null,
      folded(`${requestKey(t)} ${name}`, text, INPUT_LINES, (shown) => h('pre', null, spelled(shown))),
    ),
  ];
  const list = flatten(input ?? paths?.join('\n') ?? {});
  return [
    list.length > 0 && h('dl.input', null, list.map(argument)),
    h('div.answer', null, choice('Allow', true, 'primary'), choice('Deny', false)),
  ];
}

// flatten lists the values in a tool's input as [name, text], so that a command or a file reads as it was
// written, and not as JSON.
function flatten(value, name = '') {
  if (typeof value === 'string') return [[name, value]];
  const entries = Object.entries(value ?? {});
  if (entries.length === 0 && (name || typeof value !== 'object')) return [[name, JSON.stringify(value)]];
  return entries.flatMap(([key, inner]) => flatten(inner, name ? `${name}.${key}` : key));
}
