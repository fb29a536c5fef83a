// Elements. Text only ever becomes a text node, never markup.

/**
 * @param {string} tag
 * @param {Record<string, string | number | boolean>} attributes
 * @param {(Node | string | false | null)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children)
    if (child) node.append(child);
  return node;
}

/**
 * @param {string} name Of a symbol in page.html.
 * @param {string} label For those who cannot see it.
 */
export function icon(name, label = '') {
  const [svg, use] =
      ['svg', 'use'].map((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag));
  use.setAttribute('href', `#i-${name}`);
  svg.setAttribute('class', `icon ${name}`);
  if (label) svg.setAttribute('aria-label', label);
  svg.append(use);
  return svg;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id Of a button, an input or a select. */
export function control(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {Event} event
 * @param {string} selector
 */
export function within(event, selector) {
  return /** @type {HTMLElement | null} */ (
      /** @type {Element} */ (event.target).closest(selector));
}

/**
 * As in "Ctrl+Shift+ArrowUp". Letters are capitals.
 * @param {KeyboardEvent} event
 */
export function chord(event) {
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  return `${event.ctrlKey || event.metaKey ? 'Ctrl+' : ''}${event.altKey ? 'Alt+' : ''}${
      event.shiftKey ? 'Shift+' : ''}${key}`;
}

/**
 * Runs the action of that chord, if there is one, instead of the browser's.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => unknown>} actions
 */
export function dispatch(event, actions) {
  const action = actions[chord(event)];
  if (!action) return;
  event.preventDefault();
  event.stopPropagation();
  action();
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf('/') + 1);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}
