// The header and frame around every view, and the page for someone who is not signed in.

import { mayAct, withDrafts } from './actions.js';
import { endingSessions, signOut } from './api.js';
import { control } from './controls.js';
import { h } from './dom.js';
import { attempt, isolated } from './errors.js';
import { help, helpSheet } from './keys.js';
import { notices } from './notices.js';
import { code, empty, tag } from './parts.js';
import { href, state } from './state.js';
import { switchTheme } from './theme.js';
import { views } from './views/index.js';

const brand = () =>
  h('span.brand', null, h('img', { src: 'icon.svg', alt: '', width: 18, height: 18 }), h('span', null, 'Huddle'));

const current = () => views.find((v) => v.path === state.view) ?? views[0];

const badge = (view) =>
  attempt(
    () => view.badge?.() ?? 0,
    () => 0,
  );

// updateTitle shows in the tab's title how many things need the person.
export function updateTitle(needs = badge(views[0])) {
  const title = `${needs ? `(${needs}) ` : ''}${current().title} · ${state.team} · Huddle`;
  if (document.title !== title) document.title = title;
}

export function shell() {
  const view = current();
  const badges = views.map(badge);
  updateTitle(badges[0]);
  return [
    h('button.skip', { type: 'button', onclick: () => document.querySelector('main').focus() }, 'Skip to the content'),
    h(
      'header.top',
      null,
      brand(),
      switcher(),
      h(
        'nav',
        { 'aria-label': 'Views' },
        views.map((v, i) =>
          h(
            'a',
            { href: href(v.path), 'aria-current': v === view ? 'page' : null },
            v.title,
            badges[i] > 0 && h('span.count', { class: i === 0 && 'urgent' }, badges[i]),
          ),
        ),
      ),
      h(
        'div.tools',
        null,
        state.you && tag(state.you, 'member'),
        !mayAct() &&
          h(
            'span.tag',
            {
              title: "The link was made in an agent's shell. To answer from here, run huddle ui in your own terminal.",
            },
            'watching only',
          ),
        h('span.link', { role: 'status', 'data-online': String(state.online) }, connection()),
        h('button.quiet', { type: 'button', onclick: switchTheme }, 'Theme'),
        h('button.quiet.wide-only', { type: 'button', onclick: () => help() }, 'Keys'),
        control('Sign out', 'session', signOut, { class: 'quiet' }),
      ),
    ),
    state.loaded && !state.online && offlineBanner(),
    h(
      'main',
      {
        key: `${state.team}/${view.path}`,
        tabindex: -1,
        'data-view': view.title.toLowerCase(),
        'data-loaded': state.loaded,
      },
      h('h1.unseen', null, view.title),
      withDrafts(() => content(view)),
    ),
    helpSheet(),
    notices(),
  ];
}

function connection() {
  if (state.online) return 'Live';
  return state.loaded || state.error ? 'Not live' : 'Connecting';
}

function offlineBanner() {
  const words = state.error
    ? ['This may be out of date. ', state.error]
    : [
        'The hub is away, so this may be out of date. The page carries on when it is back: ' +
          'any agent’s next step starts it, and so does ',
        code('huddle serve'),
        '.',
      ];
  return h('p.banner', { role: 'alert' }, words);
}

function content(view) {
  if (state.loaded) return isolated(view.title, view.draw);
  return state.error && empty('This team cannot be shown', state.error);
}

function switcher() {
  const teams = [...new Set([state.team, ...state.session.teams])].sort();
  if (teams.length === 1) return h('span.team', null, state.team);
  return h(
    'select.team',
    {
      key: state.team,
      'aria-label': 'Team',
      onchange: (e) => location.assign(href(state.view, '', teams[e.target.selectedIndex])),
    },
    teams.map((name) => h('option', { key: name, selected: name === state.team }, name)),
  );
}

// signInPage is given the request for the session, if there is a token to make it with.
export function signInPage(session) {
  document.title = 'Huddle';
  if (session && !session.error) return null;
  const why =
    endingSessions().length > 0
      ? 'Signing out. The session holds until the hub answers, so leave this page open.'
      : state.locked;
  return h(
    'main.landing',
    null,
    brand(),
    h('h1', null, session ? 'Waiting for the hub' : 'Sign in from your terminal'),
    h('p.why', { role: 'alert' }, session ? session.error : why),
    h('pre', null, code('huddle ui')),
    h(
      'p',
      null,
      session
        ? 'That starts the hub, if it is not running. This page carries on by itself.'
        : 'Run that in your repository. It opens this page with a link that works once.',
    ),
  );
}
