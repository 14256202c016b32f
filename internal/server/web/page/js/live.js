// Keeps the team's rows up to date, and finds the hub again when it has been away.
// The page that has the stream passes each frame on to the browser's other pages.

import { post, refresh } from './api.js';
import { redraw, state } from './state.js';
import { withStream } from './stream.js';

const SILENCE = 6000; // milliseconds after which the hub counts as hung; its streams have a line every 2 seconds

let watch = null;

// follow starts keeping a team's rows up to date, and stops for any other team. '' means no team.
export function follow(team) {
  if (watch?.team === team) return;
  watch?.end();
  watch = team ? new Watch(team) : null;
  Object.assign(state, { tables: new Map(), loaded: false, error: '' });
}

// A page that is hidden gives up its stream, as the browser may soon stop running it.
document.addEventListener('visibilitychange', () => (document.hidden ? watch?.interrupt() : watch?.wake()));
addEventListener('pagehide', () => watch?.handOver());

class Watch {
  #at = { feed: '', frame: 0 }; // the last frame applied
  #others; // the channel to other pages: a message is a frame, or null when the stream is free to take
  #request = new AbortController();
  #wake = () => {};
  #ended = false;
  #streaming = false;

  constructor(team) {
    this.team = team;
    this.#others = new BroadcastChannel(`huddle ${team}`);
    this.#others.onmessage = ({ data }) => (data && this.#apply(JSON.parse(data))) || this.wake();
    this.#run();
  }

  wake() {
    this.#wake();
  }

  interrupt() {
    this.#request.abort();
  }

  handOver() {
    if (this.#streaming) this.#others.postMessage(null);
    this.#streaming = false;
  }

  end() {
    this.#ended = true;
    this.#others.onmessage = null;
    this.interrupt();
    this.wake();
  }

  async #run() {
    for (let failures = 0; !this.#ended;) {
      const woken = Promise.withResolvers(); // made first, so that no call to wake is missed
      this.#wake = woken.resolve;
      this.#request = new AbortController();
      let delay = 0;
      try {
        const who = await withStream(this.team, (stream) => this.#read(stream));
        failures = 0;
        if (who === 'this' && !document.hidden) continue;
        delay = who === 'another' ? 10_000 : document.hidden ? 4000 : 500;
      } catch (e) {
        if (!this.#request.signal.aborted) {
          this.#fail(e);
          delay = Math.min(200 * 2 ** failures++, 2000);
        }
      }
      if (failures < 2) this.handOver(); // or pages would keep waking each other
      this.#streaming = false;
      const timer = setTimeout(woken.resolve, delay);
      await woken.promise;
      clearTimeout(timer);
    }
    this.#others.close();
  }

  #fail(e) {
    // If the hub refuses access, rather than being unreachable, the page must drop its data.
    if ([401, 403, 409].includes(e.status)) {
      Object.assign(state, { tables: new Map(), loaded: false });
      this.#at = { feed: '', frame: 0 };
    }
    Object.assign(state, { online: false, error: e.status || e.hung ? e.message : '' });
    refresh();
  }

  // read is readFrames, but fails if the hub falls silent.
  async #read(stream) {
    this.#streaming = stream;
    const silent = new AbortController();
    let timer;
    const heard = () => {
      clearTimeout(timer);
      timer = setTimeout(() => silent.abort(), SILENCE);
    };
    try {
      heard();
      await this.#readFrames(stream, AbortSignal.any([this.#request.signal, silent.signal]), heard);
    } catch (e) {
      throw silent.signal.aborted ? Object.assign(new Error('The hub does not answer.'), { hung: true }) : e;
    } finally {
      clearTimeout(timer);
    }
  }

  // readFrames applies the frames of one response, and calls heard whenever a part of it arrives.
  async #readFrames(stream, signal, heard) {
    const response = await post('live', { ...this.#at, stream }, { team: this.team, signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let partial = ''; ;) {
      const { done, value } = await reader.read();
      if (done || this.#ended) return;
      heard();
      const lines = (partial + value).split('\n');
      partial = lines.pop();
      for (const line of lines) {
        const frame = JSON.parse(line);
        if (frame.hello) applyHello(frame.hello);
        else if (this.#apply(frame) && stream) this.#others.postMessage(line);
      }
    }
  }

  // apply reports whether the rows now have the frame. It fails if one has been missed.
  #apply({ feed, frame, whole, rows }) {
    const same = feed === this.#at.feed;
    if (same && frame <= this.#at.frame) return true;
    if (!whole && !(same && frame === this.#at.frame + 1)) return false;
    if (whole) state.tables = new Map();
    for (const [kind, changes] of Object.entries(rows)) {
      if (!state.tables.has(kind)) state.tables.set(kind, new Map());
      const table = state.tables.get(kind);
      for (const [key, value] of Object.entries(changes)) {
        if (value === null) table.delete(key);
        else table.set(key, value);
      }
    }
    this.#at = { feed, frame };
    state.loaded = true;
    redraw();
    return true;
  }
}

function applyHello({ you, now }) {
  if (!state.online || state.you !== you) redraw();
  if (!state.online && state.loaded) refresh();
  Object.assign(state, { online: true, error: '', you, skew: Date.parse(now) - Date.now() });
}
