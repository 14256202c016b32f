// Describes elements, and brings the document in line with a description by
// touching only what differs, so that focus, typing and selections survive.
// A string is only ever a text node: nothing here parses markup.

const SVG = 'http://www.w3.org/2000/svg';
const drawn = new WeakMap(); // by element, the description that it was last given

// h describes an element. The tag may carry classes, as in "p.quiet.small". Props
// are attributes, except "key", which identifies it among its siblings, handlers
// such as "onclick", "value", which is a field's first value, and "after", which is
// called with the element once it is up to date. A child that is null or false is left out.
export function h(tag, props, ...children) {
  const [name, ...classes] = tag.split('.');
  if (props?.class) classes.push(props.class);
  return {
    tag,
    name,
    props: { ...props, class: classes.join(' ') || null },
    children: children
      .flat(Infinity)
      .filter((c) => c != null && c !== false && c !== '')
      .map((c) => (typeof c === 'object' ? c : String(c))),
  };
}

// draw makes an element's children those described.
export function draw(parent, ...children) {
  const finishing = [];
  patchChildren(parent, h('', null, children).children, finishing);
  for (const finish of finishing) finish();
}

// identify names each child: by its key, or else by its place among its like.
function identify(children) {
  const seen = new Map();
  return children.map((c) => {
    const like = typeof c === 'string' ? '#' : `${c.tag} ${c.props.key ?? ''}`;
    seen.set(like, (seen.get(like) ?? 0) + 1);
    return `${seen.get(like)} ${like}`;
  });
}

function patchChildren(parent, children, finishing) {
  const nodes = [...parent.childNodes];
  const old = new Map(
    identify(nodes.map((n) => drawn.get(n) ?? (n.nodeType === Node.TEXT_NODE ? '' : h('foreign')))).map((id, i) => [
      id,
      nodes[i],
    ]),
  );
  const ids = identify(children);
  const wanted = new Set(ids);
  for (const [id, node] of old) {
    if (!wanted.has(id)) node.remove();
  }
  let next = parent.firstChild;
  children.forEach((child, i) => {
    const node = old.get(ids[i]) ?? create(parent, child);
    if (typeof child !== 'string') patch(node, child, finishing);
    else if (node.data !== child) rewrite(node, child);
    if (node === next || inUse(node))
      next = node.nextSibling; // those passed over are moved when their turn comes
    else parent.insertBefore(node, next);
  });
}

// inUse reports whether to move a node would cost the reader their focus or selection.
function inUse(node) {
  return node.isConnected && (node.contains(document.activeElement) || node.contains(getSelection().anchorNode));
}

// rewrite leaves alone the start of a text that has only grown, which may be selected.
function rewrite(node, text) {
  if (text.startsWith(node.data)) node.appendData(text.slice(node.length));
  else node.data = text;
}

function create(parent, child) {
  if (typeof child === 'string') return document.createTextNode(child);
  const svg = child.name === 'svg' || parent.namespaceURI === SVG;
  return svg ? document.createElementNS(SVG, child.name) : document.createElement(child.name);
}

function patch(el, description, finishing) {
  const before = drawn.get(el);
  if (before === description) return;
  const { props } = description;
  drawn.set(el, description);
  for (const name in before?.props) {
    if (!(name in props)) set(el, name, null);
  }
  for (const name in props) {
    if (props[name] !== before?.props[name]) set(el, name, props[name]);
  }
  patchChildren(el, description.children, finishing);
  if (!before && props.value) el.value = props.value;
  if (props.after) finishing.push(() => props.after(el, !before));
}

function set(el, name, value) {
  if (name === 'key' || name === 'value' || name === 'after') return;
  if (name.startsWith('on')) el[name] = typeof value === 'function' ? value : null;
  else if (value == null || (value === false && !name.startsWith('aria-'))) el.removeAttribute(name);
  else el.setAttribute(name, value === true && !name.startsWith('aria-') ? '' : value);
}
