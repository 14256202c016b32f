// Calls the hub. The session is a token in this origin's storage, sent as a header.
// A cookie would go to every other port of localhost too.

import { clearDrafts } from './drafts.js';
import { redraw, state } from './state.js';

const SESSION = 'huddle.session';
const ENDING = 'huddle.ending '; // followed by a session that the hub has yet to end

export const signedIn = () => localStorage.getItem(SESSION) !== null;

// signIn trades the secret of a one-time link for a session, and returns the team to
// show. One that can only watch does not take the place of one that still holds.
// The browser keeps one session, so the other is ended.
export async function signIn(link) {
  const { token, team, watch_only: watchOnly } = await ask('enter', { link }, { token: link, team: '' });
  const old = localStorage.getItem(SESSION);
  const keepOld = watchOnly && old && (await ask('session', {}, { team: '' }).catch(() => null));
  if (!keepOld) localStorage.setItem(SESSION, token);
  if (old) endSession(keepOld ? token : old);
  return team;
}

// signOut clears the page and its drafts at once, and has the hub end the session.
export function signOut() {
  endSession(localStorage.getItem(SESSION));
  clearDrafts();
  lock('You have signed out.');
}

// lock leaves the page without a session, and says why.
export function lock(why) {
  localStorage.removeItem(SESSION);
  Object.assign(state, { session: null, locked: why, tables: new Map(), loaded: false });
  clearAnswers();
  redraw();
}

// endSession has the hub end a session. It tries until the hub has, across reloads too.
async function endSession(token) {
  localStorage.setItem(ENDING + token, '');
  try {
    await post('sign-out', {}, { token, team: '', signal: AbortSignal.timeout(10_000) });
  } catch (e) {
    if (e.status !== 401) {
      // which means that it has ended already
      setTimeout(endSession, 1000, token);
      return;
    }
  }
  localStorage.removeItem(ENDING + token);
  redraw();
}

// endingSessions lists the sessions that have been given up here, and may still hold at the hub.
export const endingSessions = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(ENDING))
    .map((key) => key.slice(ENDING.length));

// resumeSignOut goes on with what an earlier page left unfinished.
export const resumeSignOut = () => endingSessions().forEach(endSession);

// post returns a successful response. Its error says what to do, and has the status.
export async function post(
  route,
  body,
  { signal = AbortSignal.timeout(120_000), token = localStorage.getItem(SESSION), team = state.team } = {},
) {
  const headers = { 'Content-Type': 'application/json', Authorization: `Bearer ${token}` };
  if (team) headers['X-Huddle-Team'] = encodeHeader(team);
  let response;
  try {
    response = await fetch(`/ui/api/${route}`, {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
      signal,
      credentials: 'omit',
    });
  } catch (e) {
    if (e.name === 'TimeoutError') throw Object.assign(new Error('The hub does not answer.'), { status: 504 });
    throw new Error('The hub cannot be reached.');
  }
  if (response.ok) return response;
  const text = await response.text();
  const message = response.headers.get('Content-Type') === 'application/json' ? JSON.parse(text).error : text.trim();
  throw Object.assign(new Error(message), { status: response.status });
}

// encodeHeader spells text as UTF-8, one character to a byte, as headers need.
const encodeHeader = (text) => String.fromCharCode(...new TextEncoder().encode(text));

export const ask = async (route, body = {}, options = {}) => (await post(route, body, options)).json();

const resources = new Map();

// use returns the latest answer of a route as {data, error, status}. There is no status if the hub
// is away. It asks when the question or "rev" is new, and again every so many milliseconds. It is called while
// drawing, and what a drawing does not use is forgotten. With "keep", the answer to the last question stands
// until the next one's has come.
export function use(route, body = {}, { every = 0, rev = '', keep = false, team = state.team } = {}) {
  const question = JSON.stringify([team, body]);
  let r = resources.get(route);
  if (r?.question !== question) {
    r = { question, data: keep && r?.team === team ? r.data : undefined, team, text: '', due: 0 };
    resources.set(route, r);
  }
  if (r.rev !== rev) r.due = 0;
  Object.assign(r, { body, every, rev, used: true });
  poll(route, r);
  return r;
}

async function poll(route, r) {
  if (r.busy || Date.now() < r.due || resources.get(route) !== r) return;
  const { text, error, rev } = r;
  const token = localStorage.getItem(SESSION);
  clearTimeout(r.timer);
  r.busy = true;
  r.due = Infinity;
  try {
    r.text = await (await post(route, r.body, { team: r.team })).text();
    if (r.text !== text) r.data = JSON.parse(r.text);
    r.error = '';
    r.status = 0;
  } catch (e) {
    r.error = e.message;
    r.status = e.status;
    const current = token && token === localStorage.getItem(SESSION); // another page may have signed in again
    if (e.status === 401 && route === 'session' && current) lock('This session has ended.');
  }
  r.busy = false;
  const wait = r.due === 0 || r.rev !== rev ? 1 : (r.error ? 1000 : r.every) * (document.hidden ? 3 : 1);
  if (wait) {
    r.due = Date.now() + wait;
    r.timer = setTimeout(() => {
      r.due = 0;
      if (r.used || !document.hidden) poll(route, r); // a hidden page uses only what its title counts
    }, wait);
  }
  if (r.text !== text || r.error !== error) redraw();
}

// refresh has everything in use asked for again at the next drawing.
export function refresh() {
  for (const r of resources.values()) r.due = 0;
  redraw();
}

// dropUnused forgets what the drawing that has just ended did not use.
export function dropUnused() {
  for (const [route, r] of resources) {
    if (!r.used) resources.delete(route);
    r.used = false;
  }
}

// clearAnswers drops every answer, as they were given to another session.
export const clearAnswers = () => resources.clear();
