// Keeps the page equal to a description of it, changing only what differs, so that focus, selection and scrolling
// outlive each refresh. A string only ever becomes a text node or an attribute's value, never markup.

const SVG_TAGS = new Set(["svg", "path", "rect"]);
const PROPERTIES = new Set(["value", "checked", "selected"]);

const root = document.createElement("div"); // Not the body, to which browsers' extensions add elements.
/** @type {WeakMap<Node, Tag>} */
const described = new WeakMap();
/** @type {() => Content} */
let describePage = () => null;
let isDue = false;

/**
 * An element's description. One whose `key` differs from the last is made anew. A handler is followed by a redraw.
 * @param {string} name
 * @param {Attributes} [attributes]
 * @param {Content[]} children
 * @returns {Tag}
 */
export function h(name, attributes = {}, ...children) {
  return { name, attributes, children: flatten(children) };
}

/** @param {() => Content} describe Gives the whole page. */
export function mount(describe) {
  describePage = describe;
  document.body.append(root);
  redraw();
}

/** Takes effect before the next frame, so not while the page is hidden. */
export function redraw() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    updateChildren(root, flatten(describePage()));
  });
}

/**
 * What is left out keeps a place, so that its neighbours stay the same elements when it appears.
 * @param {Content} content
 * @returns {(Tag | string)[]}
 */
function flatten(content) {
  if (Array.isArray(content)) return content.flatMap(flatten);
  return [typeof content === "number" ? String(content) : content || ""];
}

/** @param {Element} parent @param {(Tag | string)[]} children */
function updateChildren(parent, children) {
  const present = [...parent.childNodes];
  for (const extra of present.slice(children.length)) extra.remove();
  children.forEach((child, place) => {
    const old = present[place];
    const node = typeof child === "string" ? updateText(old, child) : updateElement(old, child);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
}

/** @param {Node | undefined} old @param {string} text */
function updateText(old, text) {
  if (!(old instanceof Text)) return new Text(text);
  if (old.data !== text) old.data = text;
  return old;
}

/** @param {Node | undefined} old @param {Tag} tag */
function updateElement(old, tag) {
  const last = old && described.get(old);
  const fits = last?.name === tag.name && last.attributes.key === tag.attributes.key;
  const element = fits ? /** @type {HTMLElement} */ (old) : create(tag.name);
  const before = fits ? last.attributes : {};
  for (const name of Object.keys({ ...before, ...tag.attributes })) {
    const value = tag.attributes[name];
    const current = PROPERTIES.has(name) ? Reflect.get(element, name) : before[name];
    if (value !== current && name !== "key") setAttribute(element, name, value);
  }
  updateChildren(element, tag.children);
  described.set(element, tag);
  return element;
}

/** @param {string} name */
function create(name) {
  return SVG_TAGS.has(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
}

/** @param {HTMLElement | SVGElement} element @param {string} name @param {unknown} value */
function setAttribute(element, name, value) {
  if (name.startsWith("on")) {
    Reflect.set(element, name, (/** @type {Event} */ event) => {
      if (typeof value === "function") value(event);
      redraw();
    });
  } else if (PROPERTIES.has(name)) {
    Reflect.set(element, name, value ?? "");
  } else if (name === "style") {
    element.style.cssText = String(value ?? ""); // The content security policy forbids the attribute.
  } else if (value === undefined || value === false) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, String(value));
  }
}
