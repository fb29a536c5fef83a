// Elements and numbers. Text only ever becomes a text node, never markup.

/**
 * @template {Element} E
 * @param {E} node
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children)
    if (child) node.append(child);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/**
 * @param {string} text
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 */
export function button(text, action, attributes = {}) {
  const node = html('button', {type: 'button', ...attributes}, text);
  node.addEventListener('click', action);
  return node;
}

/**
 * @param {string} label
 * @param {string[]} names
 * @param {(index: number) => void} onChoice
 */
export function chooser(label, names, onChoice) {
  const options = names.map((name) => html('option', {}, name));
  const select = html('select', {'aria-label': label}, ...options);
  select.addEventListener('change', () => onChoice(select.selectedIndex));
  return select;
}

/** @param {string} name A custom property of the style sheet. */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {Cell} cell */
export function formatted(cell) {
  if (typeof cell !== 'number') return cell ?? '';
  const digits = Math.abs(cell) >= 100 ? {maximumFractionDigits: 0} : {maximumSignificantDigits: 3};
  return cell.toLocaleString('en-US', digits);
}

/** @param {number} value */
export function compact(value) {
  return value.toLocaleString('en-US', {notation: 'compact', maximumSignificantDigits: 3});
}

/** @param {number} count */
export function byteSize(count) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const step = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), units.length - 1);
  return `${formatted(count / 1024 ** step)} ${units[step]}`;
}
