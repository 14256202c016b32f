// One task's prompt, thoughts, tool calls and reply, read as they come.

import { use } from '../api.js';
import { h } from '../dom.js';
import { tag } from '../parts.js';

const KEPT = 200_000; // characters; the start of a longer task is let go

let read = { id: '' };

export function transcript(task, final) {
  if (read.id !== task.id) read = { id: task.id, after: 0, blocks: [], made: 0, cut: false, following: true };
  const ask = () =>
    use(`${task.at}task`, { id: task.id, after: read.after }, { every: final ? 0 : 120, rev: task.state });
  const { data, error } = ask();
  if (data?.last > read.after) {
    data.pieces.forEach(add);
    read.after = data.last;
    trim();
    ask();
  }
  return h(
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
    read.cut && h('p.quiet', null, 'The start is left out.'),
    read.blocks.map((b) =>
      h('div.block', { key: b.key, class: b.kind }, b.kind === 'tool' && [tag(b.status || 'running'), ' '], b.text),
    ),
    error && h('p.quiet', null, error),
  );
}

function add(piece) {
  const last = read.blocks.at(-1);
  const call = piece.kind === 'tool' && read.blocks.findLast((b) => b.tool === piece.tool);
  if (call) Object.assign(call, { text: piece.text || call.text, status: piece.status || call.status });
  else if (last?.kind === piece.kind && piece.kind !== 'tool' && last.text.length < KEPT / 10) last.text += piece.text;
  else read.blocks.push({ ...piece, key: read.made++ });
}

function trim() {
  const size = (b) => b.text.length + 100;
  for (
    let total = read.blocks.reduce((sum, b) => sum + size(b), 0);
    total > KEPT && read.blocks.length > 1;
    read.cut = true
  ) {
    total -= size(read.blocks.shift());
  }
}
