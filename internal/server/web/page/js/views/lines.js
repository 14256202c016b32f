// One conflict: its two sides next to each other, and a message to whoever should resolve it.

import { answer, message } from '../actions.js';
import { use } from '../api.js';
import { h } from '../dom.js';
import { count } from '../format.js';
import { viewButton } from '../more.js';
import { code, panel, pending, tag, when } from '../parts.js';
import { hubText } from '../quotes.js';
import { state } from '../state.js';

let expanded = ''; // the id of the conflict whose lines the person has asked for in full

// subject names what a conflict is about: a file, a definition that is used in one, or the tests.
export const subject = (c) => (c.file ? [code(c.file), c.definition && [' · ', code(c.definition)]] : 'The tests');

export function linesPanel(c, note) {
  const rev = JSON.stringify(c.sides) + c.changed;
  const quoted = use('conflict', { id: c.id }, { rev });
  const wantsAll = quoted.data?.cut && (expanded === c.id || looksAlike(quoted.data)) && !state.session.member;
  const request = { file: c.file, checkouts: c.sides.map((side) => side.checkout) };
  const whole = wantsAll ? use('here/conflict', request, { rev }) : null;
  const lines = whole?.data ?? quoted.data;
  const aside = h(
    'div.aside',
    null,
    c.easy && tag('easy'),
    c.generated && tag('generated'),
    tag(c.kind, 'conflict'),
    c.changed && when(c.changed),
  );
  return panel(
    'Lines',
    { aside, class: 'picked' },
    note && h('p.banner', { role: 'status' }, note),
    h('p.subject', null, subject(c)),
    lines && explanation(c, lines),
    h(
      'div.sides',
      null,
      c.sides.map((side, i) => heading(c, side, i)),
      lines?.hunks.map((pair) => pair.map(hunk)),
    ),
    lines?.tests && h('pre.output', { tabindex: 0 }, `$ ${lines.tests.command}\n${lines.tests.output ?? ''}`),
    lines ? remarks(c, lines, whole) : pending(quoted),
    h('div.foot', null, c.neglect && h('p.text', null, hubText(c.neglect)), conflictMessage(c)),
  );
}

// explanation says what is wrong if git would merge the two sides, so that their lines alone do not show it.
function explanation(c, { definition, tests }) {
  const say = (...words) => h('p.explanation', null, words);
  if (tests) return say('Each side passes them alone, but their merge fails them.');
  if (!definition) return null;
  const [definer, user] = [definition.side, 1 - definition.side].map((i) => h('b', null, c.sides[i].name));
  const change = definitionChange(c.definition ? code(c.definition) : 'a definition', definition);
  return say(definer, ' ', change, ', and ', user, ' added a use of the old one. Git will not notice.');
}

function definitionChange(name, { new_name: newName, parameters }) {
  if (parameters) return ['changed the parameters of ', name];
  return newName ? ['replaced ', name, ' by ', code(newName)] : ['removed ', name];
}

function heading(c, side, i) {
  return h(
    'div.side',
    null,
    h('b', null, side.name),
    side.agents && String(side.agents) !== side.name && h('span.quiet', null, `by ${side.agents.join(', ')}`),
    !c.minor && c.yields === i && tag(c.break ? 'should mend it' : 'should yield', 'overlap'),
    side.reformats && tag('only reformats'),
    side.deleted && tag('deleted it', 'conflict'),
    side.path !== c.file && code(side.path),
  );
}

// hunk describes one side's change. Each of its lines is in pieces, and every second piece differs from
// the other side.
function hunk(k) {
  if (!k) return h('div.hunk');
  if (!k.base && !k.lines) {
    return h('div.hunk', null, h('p.quiet', null, k.end > k.start ? `lines ${k.start}–${k.end}` : `line ${k.start}`));
  }
  const line = (kind, number, text) => h('div.line', { class: kind }, h('span.number', null, number), text);
  const marked = (pieces) => pieces.map((piece, i) => (i % 2 ? h('mark', null, piece) : piece));
  const left = k.lines ? k.end - k.start + 1 - k.lines.length : 0;
  return h(
    'div.hunk',
    null,
    k.base?.map((text) => line('was', '−', h('del', null, text))),
    k.lines?.map((pieces, i) => line('now', k.start + i, h('ins', null, marked(pieces)))),
    left > 0 && h('p.quiet', null, `and ${count(left, 'more line')}`),
  );
}

// looksAlike reports whether some hunk reads the same on both sides.
const looksAlike = ({ hunks }) =>
  hunks.some(([a, b]) => a?.lines && JSON.stringify(a.lines) === JSON.stringify(b?.lines));

// remarks says what the lines leave out. Whole is the request for all of them, if one has been made.
function remarks(c, lines, whole) {
  const remark = (...text) => h('p.foot', null, text);
  if (lines.secret) return remark('The lines are not quoted: the file may hold secrets.');
  if (!lines.cut)
    return looksAlike(lines) && remark('Lines that read alike differ in a masked secret or a line ending.');
  const omitted = lines.more_hunks
    ? `Not shown: ${count(lines.more_hunks, 'more place')} where they conflict.`
    : 'Only a part of the conflicting lines is shown.';
  if (state.session.member) return remark(omitted, ' For the rest, run ', code('huddle ui'), ' beside the checkouts.');
  if (whole) return [remark(omitted), !whole.data && pending(whole)];
  const expand = () => {
    expanded = c.id;
  };
  return [remark(omitted), viewButton('Show the whole conflict', expand)];
}

// conflictMessage is a message to an agent of the side that should yield. The other side can be asked
// instead, but is never the only choice.
export function conflictMessage(c) {
  const [yielder, other] = [c.yields, 1 - c.yields].map((i) => c.sides[i].agents?.[0]);
  const first = c.minor ? (yielder ?? other) : yielder;
  if (!first) {
    return h('p.quiet', null, 'Start an agent in ', h('b', null, c.sides[c.yields].name), ', or merge it yourself.');
  }
  const choices = [message(first, `Tell ${first}`)];
  if (other && other !== first) choices.push(message(other, `Tell ${other} instead`));
  const pair = `${c.sides[0].name} and ${c.sides[1].name}`;
  const initial = c.break
    ? `Please mend ${c.file || 'the tests'}, which ${pair} break together.`
    : `Please resolve the conflict in ${c.file} between ${pair}.`;
  return answer(`conflict ${c.id}`, { label: `What to do about ${c.file || 'the tests'}`, initial }, choices);
}
