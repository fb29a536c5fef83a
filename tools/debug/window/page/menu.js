// A context menu, for the mouse and the keyboard.
/** @import {MenuItem} from './types' */
import {dispatch, html, icon} from './dom.js';

/** @type {HTMLElement[]} The menu, and then its open submenu. */
const open = [];
/** @type {HTMLElement | null} */
let opener = null;

/** @param {number} depth How many stay open. */
function closeFrom(depth) {
  if (depth === 0 && open.length > 0) opener?.focus();
  for (const menu of open.splice(depth)) menu.remove();
}

/**
 * @param {MenuItem} item
 * @param {number} depth
 */
function entryFor(item, depth) {
  const isChoice = item.checked !== undefined;
  const entry = html(
      'div', {
        role: item.isRadio ? 'menuitemradio' :
            isChoice       ? 'menuitemcheckbox' :
                             'menuitem',
        tabindex: -1,
        'aria-label': item.label,
        'aria-disabled': item.disabled ?? false,
        ...isChoice && {'aria-checked': item.checked ?? false},
        ...item.items && {'aria-haspopup': 'menu'},
      },
      html('span', {}, item.checked ? icon('check') : null), item.label,
      html('kbd', {}, item.items ? icon('closed') : item.keys ?? ''));
  const unfold = () => {
    closeFrom(depth + 1);
    const box = entry.getBoundingClientRect();
    return item.items && show(item.items, item.label, box.right, box.top - 5, box.left);
  };
  const choose = () => {
    if (item.disabled) return;
    if (item.items) return unfold()?.querySelector('div')?.focus();
    closeFrom(0);
    item.action?.();
  };
  entry.addEventListener('mousemove', () => {
    if (document.activeElement === entry) return;
    entry.focus();
    unfold();
  });
  entry.addEventListener('click', choose);
  entry.addEventListener(
      'keydown',
      (event) =>
          dispatch(event, {Enter: choose, ' ': choose, ArrowRight: () => item.items && choose()}));
  return entry;
}

/**
 * @param {(MenuItem | null)[]} items A null is a rule.
 * @param {string} label
 * @param {number} left
 * @param {number} top
 * @param {number} right Where it ends instead, if it would not fit.
 */
function show(items, label, left, top, right) {
  const depth = open.length;
  const parent = /** @type {HTMLElement} */ (document.activeElement);
  const menu = html(
      'div', {role: 'menu', 'aria-label': label},
      ...items.map((item) => item ? entryFor(item, depth) : html('hr')));
  const entries = [...menu.querySelectorAll('div')];
  /** @param {number} step */
  const move = (step) => {
    const at = entries.findIndex((entry) => entry === document.activeElement);
    entries.at((at + step) % entries.length)?.focus();
  };
  const back = () => {
    parent.focus();
    closeFrom(depth);
  };
  menu.addEventListener('keydown', (event) => dispatch(event, {
                                     ArrowDown: () => move(1),
                                     ArrowUp: () => move(-1),
                                     Home: () => entries[0].focus(),
                                     End: () => entries.at(-1)?.focus(),
                                     ArrowLeft: () => depth > 0 && back(),
                                     Escape: back,
                                     Tab: () => closeFrom(0),
                                     'Shift+Tab': () => closeFrom(0),
                                   }));
  menu.addEventListener('contextmenu', (event) => event.preventDefault());
  open.push(menu);
  document.body.append(menu);
  const fits = left + menu.offsetWidth <= innerWidth;
  menu.style.left = `${Math.max(fits ? left : right - menu.offsetWidth, 0)}px`;
  menu.style.top = `${Math.max(Math.min(top, innerHeight - menu.offsetHeight), 0)}px`;
  return menu;
}

/**
 * @param {(MenuItem | null)[]} items
 * @param {number} x
 * @param {number} y
 */
export function openMenu(items, x, y) {
  closeFrom(0);
  opener = /** @type {HTMLElement} */ (document.activeElement);
  show(items, 'Menu', x, y, x).querySelector('div')?.focus();
}

addEventListener('mousedown', (event) => {
  if (!open.some((menu) => menu.contains(/** @type {Node} */ (event.target)))) closeFrom(0);
}, {capture: true});
addEventListener('blur', () => closeFrom(0));
