// One task's prompt, thoughts, tool calls and reply, read as they come.

import { use } from '../api.js';
import { h } from '../dom.js';
import { count } from '../format.js';
import { viewButton } from '../more.js';
import { tag } from '../parts.js';

const KEPT = 200_000; // characters; the start of a longer task is let go, until the person asks for it
const BLOCK = 20_000; // characters after which a text goes on in a new block, so that its start can be let go

let read = { id: '' };

function startReading(id, kept) {
  read = { id, kept, after: 0, blocks: [], made: 0, omitted: 0, following: true };
}

export function transcript(task, final) {
  if (read.id !== task.id) startReading(task.id, KEPT);
  const ask = () =>
    use(`${task.at}task`, { id: task.id, after: read.after }, { every: final ? 0 : 120, rev: task.state });
  const { data, error } = ask();
  if (data?.last > read.after) {
    data.pieces.forEach(add);
    read.after = data.last;
    trim();
    ask();
  }
  const block = (b) =>
    h('div.block', { key: b.key, class: b.kind }, b.kind === 'tool' && [tag(toolStatus(b, task)), ' '], b.text);
  return [
    read.omitted > 0 &&
      viewButton(`Show the start (${count(read.omitted, 'more character')})`, () => startReading(task.id, Infinity)),
    h(
      'div.transcript',
      {
        key: task.id,
        tabindex: 0,
        role: 'log',
        'aria-label': 'Transcript',
        'aria-live': 'off',
        onscroll: ({ target: el }) => {
          read.following = el.scrollHeight - el.scrollTop - el.clientHeight < 30;
        },
        after: (el) => {
          if (read.following && !final) el.scrollTop = el.scrollHeight;
        },
      },
      read.blocks.map(block),
      error && h('p.quiet', null, error),
    ),
  ];
}

const isOpen = (call) => [undefined, 'running', 'waiting'].includes(call.status);

// toolStatus says where a tool call stands. A peer reports nothing of the calls that its turn cuts short.
function toolStatus(call, task) {
  if (!isOpen(call)) return call.status;
  if (task.permission) return task.permission.tool.id === call.tool ? 'waiting' : 'running';
  if (task.state === 'working') return 'running';
  return task.state === 'canceled' ? 'canceled' : 'unfinished';
}

function add(piece) {
  if (piece.kind === 'prompt') endTurn();
  const last = read.blocks.at(-1);
  const call = piece.tool && read.blocks.findLast((b) => b.tool === piece.tool);
  if (call) updateCall(call, piece);
  else if (last?.kind === piece.kind && piece.kind !== 'tool' && last.text.length < BLOCK) last.text += piece.text;
  else read.blocks.push({ ...piece, key: read.made++ });
}

// updateCall keeps a denial, which the peer goes on to report as a failure.
function updateCall(call, { text, status }) {
  call.text = text || call.text;
  if (call.status !== 'denied' || status !== 'failed') call.status = status ?? call.status;
}

// endTurn keeps the calls of an earlier turn from passing for those of the next. A peer may use their ids again.
function endTurn() {
  for (const call of read.blocks.filter((b) => b.tool)) {
    if (isOpen(call)) call.status = 'unfinished';
    call.tool = '';
  }
}

function trim() {
  const size = (b) => b.text.length + 100; // an element costs something too
  let total = read.blocks.reduce((sum, b) => sum + size(b), 0);
  while (total > read.kept && read.blocks.length > 1) {
    const first = read.blocks.shift();
    total -= size(first);
    read.omitted += first.text.length;
  }
}
