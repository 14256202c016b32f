// The sandbox's page. It is drawn with the dashboard's own code, for which a string
// is only ever text.

import { draw, h } from './ui/js/dom.js';
import { switchTheme } from './ui/js/theme.js';

const ENDED = 'The demo has ended. Run huddle demo for a new sandbox.';

let state; // as the server gave it; a pane also has "busy" and "shown"
let locked = ''; // why there is no state
let trouble = '';
let tour = 0; // the index of the open tab; the one after the last tour lists example phrases
const tried = new Set(); // of the tours' lines

async function post(route, body = {}) {
  const headers = { Authorization: `Bearer ${location.hash.slice(1)}`, 'Content-Type': 'application/json' };
  const response = await fetch(`api/${route}`, { method: 'POST', headers, body: JSON.stringify(body) });
  if (response.status === 401) throw new Error('This link has no key, or that of another run.');
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

// A fetch that reaches nobody fails with a TypeError.
const reason = (error) => (error instanceof TypeError ? ENDED : error.message);

async function* entriesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = '', chunk; !(chunk = await reader.read()).done;) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

// say plays a turn. It calls taken once the server has the line.
async function say(pane, text, taken) {
  if (pane.busy || !text.trim()) return;
  pane.busy = true;
  render();
  try {
    const response = await post('say', { agent: pane.agent, text });
    taken();
    for await (const entry of entriesOf(response)) {
      pane.entries.push(entry);
      render();
    }
  } catch (error) {
    pane.entries.push({ failure: reason(error) });
  }
  pane.busy = false;
  render();
}

async function openDashboard() {
  try {
    window.open(await (await post('dashboard')).json(), '_blank', 'noopener');
    trouble = '';
  } catch (error) {
    trouble = reason(error);
  }
  render();
}

const code = (...text) => h('code.text', null, text);
const brand = () => h('span.brand', null, h('img', { src: 'ui/icon.svg', alt: '', width: 18, height: 18 }), 'Huddle');

function guide() {
  const titles = [...state.tours.map((t) => t.title), ...(state.model ? [] : ['Your own words'])];
  return h('section.panel.guide', null,
    h('header', null,
      h('h2', null, 'Try'),
      titles.map((title, i) => {
        const onclick = () => { tour = i; render(); };
        return h('button', { type: 'button', 'aria-pressed': i === tour, onclick }, title);
      })),
    tour < state.tours.length ? moves(state.tours[tour].lines) : phrasebook());
}

function moves(lines) {
  const next = lines.find((line) => !tried.has(line));
  return h('ol.moves', null, lines.map((line, i) => {
    const side = state.panes.findIndex((p) => p.agent === line.agent);
    const onclick = async () => {
      await say(state.panes[side], line.text, () => tried.add(line));
      // On a phone the pane is further down. The last line brings the alert.
      if (line === lines.at(-1)) document.querySelectorAll('.pane')[side].scrollIntoView({ block: 'nearest' });
    };
    const busy = !!state.panes[side].busy;
    return h('li', { 'data-side': side },
      h('button', { type: 'button', 'data-next': line === next, 'aria-disabled': busy, onclick },
        h('span.order', null, tried.has(line) ? '✓' : i + 1),
        h('b.name', null, line.agent),
        h('span', null, line.text),
        h('span.go', null, 'Send')));
  }));
}

const phrasebook = () => h('dl.phrases', null,
  state.rules.map((r) => h('div', null, h('dt', null, r.text), h('dd', null, code('→ ', r.tool)))));

function alertCard(text) {
  const [label = '', kind] = text.match(/^\[(\w+)\]/) ?? [];
  return h('p.told.text', { 'data-tone': kind }, h('b', null, label), text.slice(label.length));
}

function exchange({ call, reply }) {
  const alerts = reply.alerts ?? [];
  const said = alerts.length > 0 || reply.answer || reply.error;
  return h('div.exchange', null,
    h('div.wire', null,
      code('→ ', h('b', null, call.tool), ' ', JSON.stringify(call.arguments)),
      said
        ? h('details', null, h('summary', null, 'the hub’s reply, as sent'), code(reply.raw))
        : code('← ', reply.raw)),
    reply.error && h('p.told.text', { 'data-tone': 'failed' }, reply.error),
    reply.answer && h('p.answer.text', null, reply.answer),
    alerts.map(alertCard));
}

function entry(e) {
  if (e.call) return exchange(e);
  if (e.failure) return h('p.told.text', { 'data-tone': 'failed' }, h('b', null, 'Failed: '), e.failure);
  return e.typed ? h('p.typed.text', null, e.typed) : h('p.words.text', null, e.words);
}

function blank(pane) {
  const how = state.model
    ? 'Ask as you would ask a coding agent.'
    : 'Type a task, a question, “edit” and a path, or “note:” and a decision. Each line becomes one tool call.';
  return h('div.empty', null,
    h('p.lead', null, `Give ${pane.agent} something to do`),
    h('p', null, how));
}

function paneView(pane, side) {
  const onsubmit = (event) => {
    event.preventDefault();
    const field = event.target.elements.line;
    const text = field.value;
    say(pane, text, () => (field.value = field.value.startsWith(text) ? field.value.slice(text.length) : field.value));
  };
  const follow = (log) => {
    if (pane.shown !== pane.entries.length) log.scrollTop = pane.entries.length && log.scrollHeight;
    pane.shown = pane.entries.length;
  };
  return h('section.panel.pane', { 'data-side': side, 'data-agent': pane.agent, 'aria-label': pane.agent },
    h('header', null,
      h('h2.name', null, pane.agent, h('span.role', null, pane.role)),
      h('span.aside', null,
        h('span.quiet', { role: 'status' }, pane.busy && 'working…'),
        h('span.tag', null, state.model ? `driven by ${state.model}` : 'scripted, no model'))),
    h('div.log', { role: 'log', tabindex: 0, 'aria-label': `${pane.agent}’s conversation`, after: follow },
      pane.entries.length > 0 ? pane.entries.map(entry) : blank(pane)),
    h('form', { onsubmit },
      h('input', {
        name: 'line', autocomplete: 'off', autocapitalize: 'off',
        placeholder: `Type as ${pane.agent}`, 'aria-label': `Type as ${pane.agent}`,
      }),
      h('button.primary', { 'aria-disabled': !!pane.busy }, 'Send')));
}

function page() {
  if (!state) {
    return h('main.landing', null, brand(),
      h('h1', null, 'Open the link from your terminal'),
      h('p.why', { role: 'alert' }, locked),
      h('pre', null, code('huddle demo')));
  }
  return [
    h('header.top', null, brand(), h('span.team', null, 'Sandbox'),
      h('div.tools', null,
        h('button.quiet', { type: 'button', onclick: openDashboard }, 'Dashboard'),
        h('button.quiet', { type: 'button', onclick: switchTheme }, 'Theme'))),
    trouble && h('p.banner', { role: 'alert' }, trouble),
    h('main.sandbox', null,
      h('div.intro', null,
        h('h1', null, 'Two agents that cannot see each other'),
        h('p', null, 'Set them to work on the same thing, and each finds out in the reply to its next call. ' +
          'The calls and the hub’s replies are real. ',
          state.model ? `What you type goes to ${state.model}, from your model settings.` : 'No model is used.')),
      guide(),
      h('div.panes', null, state.panes.map(paneView)),
      h('footer.next', null, h('h2', null, 'Next, in your repository'),
        state.next.map((n) => h('p', null, code(n.command), ' ', n.does)))),
  ];
}

function render() {
  draw(document.getElementById('app'), page());
}

addEventListener('hashchange', () => location.reload());
try {
  state = await (await post('state')).json();
  for (const pane of state.panes) pane.entries ??= [];
} catch (error) {
  locked = reason(error);
}
render();
