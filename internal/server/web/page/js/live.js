// Keeps the team's rows up to date, and finds the hub again when it has been away.

import { post, refresh } from './api.js';
import { redraw, sleep, state } from './state.js';

// A browser opens six connections to one origin, for all its tabs together. Only so
// many may be streams; the other pages ask for the same frames again and again.
const STREAMS = 4;

let stop = new AbortController();

// follow replaces the rows with those of a team, or with none.
export function follow(team) {
  stop.abort();
  stop = new AbortController();
  Object.assign(state, { tables: new Map(), loaded: false, trouble: '' });
  if (team) run(team, stop.signal);
}

async function run(team, signal) {
  const at = { feed: '', frame: 0 };
  for (let failures = 0; !signal.aborted; ) {
    try {
      const streamed = await withStream(0, (stream) => read(team, at, stream, signal));
      failures = 0;
      if (!streamed) await rest(document.hidden ? 4000 : 500);
    } catch (e) {
      if (signal.aborted) return;
      failures++;
      // A hub that refuses is not one that is away: what it showed must go.
      if ([401, 403, 409].includes(e.status)) {
        Object.assign(state, { tables: new Map(), loaded: false });
        at.feed = '';
      }
      Object.assign(state, { online: false, trouble: e.status ? e.message : '' });
      refresh();
      await rest(Math.min(100 * 2 ** failures, 2000));
    }
  }
}

// rest waits, but no longer than until the page is shown.
async function rest(ms) {
  const done = new AbortController();
  await Promise.race([sleep(ms), new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { signal: done.signal }))]);
  done.abort();
}

// withStream tells f whether this page may hold a stream while f runs, and returns that.
async function withStream(slot, f) {
  if (document.hidden || slot === STREAMS || !navigator.locks) {
    await f(false);
    return false;
  }
  const held = await navigator.locks.request(`huddle.stream.${slot}`, { ifAvailable: true }, async (lock) => {
    if (lock) await f(true);
    return lock !== null;
  });
  return held || withStream(slot + 1, f);
}

// read applies the frames of one response. The hub ends a stream within half a minute.
async function read(team, at, stream, signal) {
  const request = new AbortController();
  const abort = () => request.abort();
  const deadline = setTimeout(abort, 45_000);
  signal.addEventListener('abort', abort);
  try {
    const response = await post('live', { ...at, stream }, { team, signal: request.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let partial = ''; ; ) {
      const { done, value } = await reader.read();
      if (done || signal.aborted) return;
      const lines = (partial + value).split('\n');
      partial = lines.pop();
      for (const line of lines) apply(JSON.parse(line), at);
    }
  } finally {
    clearTimeout(deadline);
    signal.removeEventListener('abort', abort);
    abort();
  }
}

function apply(frame, at) {
  if (frame.hello) {
    if (!state.online || state.you !== frame.hello.you) redraw();
    if (!state.online && state.loaded) refresh();
    Object.assign(state, { online: true, trouble: '', you: frame.hello.you, skew: Date.parse(frame.hello.now) - Date.now() });
    return;
  }
  if (frame.whole) state.tables = new Map();
  for (const [kind, changes] of Object.entries(frame.rows)) {
    if (!state.tables.has(kind)) state.tables.set(kind, new Map());
    const table = state.tables.get(kind);
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) table.delete(key);
      else table.set(key, value);
    }
  }
  Object.assign(at, { feed: frame.feed, frame: frame.frame });
  state.loaded = true;
  if (isRoutine(frame)) redrawRoutine();
  else redraw();
}

// isRoutine reports whether a frame only has agents going about their work.
function isRoutine({ whole, rows: { agent, mark = {}, ...others } }) {
  return !whole && Object.keys(others).length === 0 && Object.values(mark).every((m) => !m || m.kind === 'touch' || m.kind === 'intent');
}

// Routine changes are drawn at once, until they come in a steady stream: then once a
// second, which is as much as can be read, and spares the machine that the agents use.
const BURST = 5;
let paid = 0; // when the drawings so far will have been paid for, at a second each
let waiting = false;

async function redrawRoutine() {
  if (waiting) return;
  waiting = true;
  paid = Math.max(paid, performance.now()) + 1000;
  const wait = paid - BURST * 1000 - performance.now();
  if (wait > 0) await sleep(wait);
  waiting = false;
  redraw();
}
