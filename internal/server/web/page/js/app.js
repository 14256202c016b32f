// Signs in, follows the address, and draws.

import { clearAnswers, lock, refresh, resumeSignOut, signedIn, signIn, dropUnused, use } from './api.js';
import { listenToControls, watchControls } from './controls.js';
import { draw } from './dom.js';
import { loadDraft } from './drafts.js';
import { listenToKeys } from './keys.js';
import { follow } from './live.js';
import { showNotice } from './notices.js';
import { listenToPicks, revealPicked } from './reveal.js';
import { updateTitle, shell, signInPage } from './shell.js';
import { drawWith, href, readAddress, redraw, state } from './state.js';
import { keepTyping, listenToTyping } from './typing.js';

const root = document.getElementById('app');

function render() {
  const session = signedIn() ? use('session', {}, { every: 15_000, team: '' }) : null;
  state.session = session?.data ?? null;
  const allowed = state.team && (!state.session?.member || state.team === state.session.team);
  if (state.session && !allowed) location.replace(href('', '', state.session.team));
  follow(session && allowed ? state.team : ''); // without waiting to hear whose session it is
  const inside = state.session && allowed;
  if (inside && document.hidden) {
    updateTitle(); // all that can be seen of it
    return;
  }
  watchControls(() => {
    draw(root, inside ? shell() : signInPage(session));
    keepTyping();
  });
  revealPicked();
  dropUnused();
}

async function navigate() {
  const link = new URLSearchParams(location.hash.slice(1)).get('link');
  if (link) await openLink(link);
  const { team, view } = state;
  Object.assign(state, readAddress());
  if (state.team !== team || state.view !== view) state.visit++;
  if (state.view !== view) scrollTo(0, 0);
  render();
}

async function openLink(link) {
  history.replaceState(null, '', location.pathname); // the secret stays out of the history
  try {
    history.replaceState(null, '', href('', '', await signIn(link)));
    Object.assign(state, { session: null, locked: '' });
    follow('');
    clearAnswers();
  } catch (e) {
    const why = e.status === 401 || e.status === 409 ? 'That link has been used, or has run out.' : e.message;
    if (signedIn()) showNotice(`${why} You are still signed in as before.`, 'failed');
    else state.locked = why;
  }
}

addEventListener('hashchange', navigate);
addEventListener('storage', (e) => {
  if (loadDraft(e.key)) redraw();
  else if (signedIn()) refresh();
  else lock(state.locked);
});
document.addEventListener('visibilitychange', () => (document.hidden ? redraw() : refresh()));
addEventListener('resize', redraw); // the timeline is drawn to its width
setInterval(redraw, 20_000); // ages move on
listenToTyping();
listenToControls();
listenToKeys();
listenToPicks();
resumeSignOut();
drawWith(render);
navigate();
