// What the page knows, and the one way to have it drawn again.

export const state = {
  session: null, // who is signed in, and the teams that they may see
  locked: '', // why nobody is
  team: '',
  view: '',
  item: '', // what is open in the view
  visit: 0, // counts the changes of team and view
  you: '', // the member that the team's hub takes this page for; "" is its owner
  loaded: false,
  online: false,
  error: '', // why it is not
  tables: new Map(), // the team, as rows by key, by kind
  skew: 0, // the hub's clock less this one's
};

// rows returns the team's rows of one kind.
export const rows = (kind) => [...(state.tables.get(kind)?.values() ?? [])];

// row returns one of them, if it is there.
export const row = (kind, key) => state.tables.get(kind)?.get(String(key));

// now returns the hub's time, in milliseconds.
export const now = () => Date.now() + state.skew;

let render = () => {};
let due = false;

// drawWith sets what [redraw] calls.
export function drawWith(f) {
  render = f;
}

// redraw has the page drawn once, however often it is asked meanwhile. A hidden
// page gets no frames, and still keeps its title up to date.
export function redraw() {
  if (due) return;
  due = true;
  const run = () => {
    cancelAnimationFrame(frame);
    clearTimeout(timer);
    due = false;
    render();
  };
  const frame = requestAnimationFrame(run);
  const timer = setTimeout(run, 1000);
}

// href returns the address of a view, or of an item in it.
export function href(view, item = '', team = state.team) {
  return `#/${[team, view, item].map(encodeURIComponent).join('/').replace(/\/+$/, '')}`;
}

// readAddress is the reverse of [href].
export function readAddress() {
  try {
    const [team = '', view = '', item = ''] = location.hash.slice(2).split('/').map(decodeURIComponent);
    return { team, view, item };
  } catch {
    return { team: '', view: '', item: '' };
  }
}
