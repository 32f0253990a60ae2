// Elements are built only here, and strings only ever become text nodes.

function h(selector, properties = {}, ...children) {
  return { selector, properties, children: children.flat(Infinity).filter((child) => child || child === 0) };
}

const button = (label, onclick, style = "", more = {}) =>
  h(`button${style}`, { type: "button", onclick, ...more }, label);

// Make an element's children match their descriptions. Those that are there already are kept, so a
// redraw loses neither the keyboard's place nor a click that has begun.
function patch(parent, children) {
  const kept = new Map([...parent.childNodes].map((node) => [node.identity, node]));
  const counts = new Map();
  const nodes = children.map((child) => {
    const kind = `${child.selector} ${child.properties?.key}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    const identity = `${kind} ${counts.get(kind)}`;
    const node = kept.get(identity) ?? Object.assign(created(child), { identity });
    kept.delete(identity);
    return node;
  });
  for (const node of kept.values()) node.remove();
  nodes.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
    update(node, children[at]);
  });
}

function created({ selector }) {
  if (!selector) return document.createTextNode("");
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return element;
}

function update(node, child) {
  if (!child.selector) {
    if (node.data !== String(child)) node.data = child;
    return;
  }
  for (const [key, value] of Object.entries(child.properties)) {
    if (key.includes("-") || key === "role") node.setAttribute(key, value);
    else if (node[key] !== value) node[key] = value;
  }
  patch(node, child.children);
}
