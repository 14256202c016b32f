// The team's notes, searched by the hub.

import { use } from '../api.js';
import { h } from '../dom.js';
import { viewButton } from '../more.js';
import { code, empty, filter, panel, pending, when } from '../parts.js';
import { row } from '../state.js';

const PAGE = 50;
const MOST = 500;
let search = '';
let limit = PAGE;

export function notesView() {
  const { notes: total, last_note: last } = row('team', 'team');
  const found = use('notes', { search, limit }, { rev: `${total} ${last}`, keep: true });
  const aside =
    total > 0 &&
    filter('Search notes', search, (text) => {
      search = text;
      limit = PAGE;
    });
  return panel('Notes', { count: found.data?.found, aside, class: 'reading' }, list(total, found));
}

function list(total, found) {
  if (total === 0)
    return empty(
      'No notes yet',
      'Ask an agent to record a decision with ',
      code('share_context'),
      '. Huddle hands it to whoever’s work it concerns.',
    );
  if (!found.data) return pending(found);
  const { notes, found: n, terms } = found.data;
  if (n === 0)
    return empty('No note matches', 'A note’s text, files or author must have every word and quoted phrase.');
  return [
    h(
      'ul.notes',
      null,
      notes.map((note) =>
        h(
          'li',
          { key: note.id, tabindex: -1, 'data-stop': true },
          h(
            'p.about',
            null,
            h('b', null, note.author),
            h(
              'span.title',
              null,
              note.about?.map((target) => [code(target), ' ']),
            ),
            h('span.quiet', null, note.id),
            when(note.at),
          ),
          h('p.text', null, highlight(note.text, terms)),
        ),
      ),
    ),
    n > notes.length &&
      (limit < MOST
        ? viewButton('Show older notes', () => {
            limit += PAGE;
          })
        : h('p.foot', null, 'Search to reach older notes.')),
  ];
}

function highlight(text, terms) {
  if (terms.length === 0) return text;
  const patterns = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll(' ', '\\s+'));
  const parts = text.split(new RegExp(`(${patterns.join('|')})`, 'i'));
  return parts.map((part, i) => (i % 2 ? h('mark', null, part) : part));
}
