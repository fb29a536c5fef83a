// A list of any length with a cursor, of which only the rows in sight exist.
import {html, within} from './dom.js';

const kRowHeight = 20;  // As --row in style.css.
// Browsers limit an element's height. Beyond this, a pixel of the scroll bar is several rows.
const kLongestScroll = 4e6;

/**
 * @typedef {object} Behaviour
 * @property {(index: number) => HTMLElement} row
 * @property {(index: number, event: MouseEvent) => void} [pressed]
 * @property {(event: KeyboardEvent) => void} [moved] By a key.
 * @property {() => void} [scrolled]
 * @property {HTMLElement} [header] One row that stays on top.
 */

export class List {
  size = 0;
  first = 0;
  cursor = 0;
  /** The number of rows that fit whole. */
  page = 1;
  #rows = html('div', {role: 'presentation'});
  #extent;
  #scrollTop = 0;
  #wheel = 0;

  /**
   * @param {HTMLElement} element
   * @param {Behaviour} behaviour
   */
  constructor(element, behaviour) {
    this.element = element;
    this.behaviour = behaviour;
    this.#extent = html(
        'div', {role: 'presentation'},
        html('div', {class: 'sight', role: 'presentation'}, behaviour.header ?? null, this.#rows));
    element.append(this.#extent);
    element.tabIndex = 0;
    this.#measure();
    new ResizeObserver(() => {
      this.#measure();
      this.scrollTo(this.first);
    }).observe(element);
    element.addEventListener('scroll', () => this.#followScrollBar());
    element.addEventListener('wheel', (event) => this.#turnWheel(event), {passive: false});
    element.addEventListener('keydown', (event) => this.#move(event));
    // A row may have been drawn anew by the time that the button is released.
    this.#rows.addEventListener('mousedown', (event) => {
      const row = within(event, '[data-index]');
      if (!row) return;
      if (event.detail > 1 || event.shiftKey) event.preventDefault();  // It would select text.
      element.focus();
      this.cursor = Number(row.dataset.index);
      behaviour.pressed?.(this.cursor, event);
      this.#markCursor();
    });
  }

  #measure() {
    const rows = Math.floor(this.element.clientHeight / kRowHeight);
    this.page = Math.max(rows - (this.behaviour.header ? 1 : 0), 1);
  }

  get #lastFirst() {
    return Math.max(this.size - this.page, 0);
  }

  get #range() {
    return Math.min(this.#lastFirst * kRowHeight, kLongestScroll);
  }

  /** @returns {HTMLElement[]} */
  get rowsInSight() {
    return /** @type {HTMLElement[]} */ ([...this.#rows.children]);
  }

  /** @param {number} size */
  show(size) {
    this.size = size;
    this.cursor = Math.max(Math.min(this.cursor, size - 1), 0);
    this.scrollTo(this.first);
  }

  /** @param {number} first */
  scrollTo(first) {
    this.first = Math.max(Math.min(first, this.#lastFirst), 0);
    this.#extent.style.height = `calc(100% + ${this.#range}px)`;
    const scrollTop = Math.round(this.first / Math.max(this.#lastFirst, 1) * this.#range);
    if (scrollTop !== this.#scrollTop) {  // Setting it costs a layout.
      this.element.scrollTop = scrollTop;
      this.#scrollTop = this.element.scrollTop;
    }
    this.#draw();
  }

  /**
   * Brings a row into sight, if it is not.
   * @param {number} index
   * @param {number} margin The share of the page to leave above it then.
   */
  reveal(index, margin) {
    const isInSight = index >= this.first && index < this.first + this.page;
    this.scrollTo(isInSight ? this.first : index - Math.floor((this.page - 1) * margin));
  }

  #draw() {
    const rows = [];
    for (let index = this.first; index < Math.min(this.first + this.page + 1, this.size); ++index) {
      const row = this.behaviour.row(index);
      row.id = `${this.element.id}-${index}`;
      row.dataset.index = String(index);
      row.classList.add('row');
      row.classList.toggle('cursor', index === this.cursor);
      rows.push(row);
    }
    // Most changes leave most rows as they are.
    const before = this.rowsInSight;
    rows.forEach((row, i) => row.isEqualNode(before[i]) || before[i]?.replaceWith(row));
    this.#rows.append(...rows.slice(before.length));
    for (const row of before.slice(rows.length)) row.remove();
    this.#markCursor();
    this.behaviour.scrolled?.();
  }

  #markCursor() {
    const id = `${this.element.id}-${this.cursor}`;
    for (const row of this.rowsInSight) row.classList.toggle('cursor', row.id === id);
    this.element.setAttribute('aria-activedescendant', id);
  }

  #followScrollBar() {
    if (this.element.scrollTop === this.#scrollTop) return;
    this.#scrollTop = this.element.scrollTop;
    const share = Math.max(Math.min(this.#scrollTop / Math.max(this.#range, 1), 1), 0);
    this.first = Math.round(share * this.#lastFirst);
    this.#draw();
  }

  /** @param {WheelEvent} event */
  #turnWheel(event) {
    if (this.#range < kLongestScroll || event.ctrlKey || event.shiftKey) return;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
    event.preventDefault();
    this.#wheel += event.deltaY * [1 / kRowHeight, 1, this.page][event.deltaMode];
    const rows = Math.trunc(this.#wheel);
    this.#wheel -= rows;
    this.scrollTo(this.first + rows);
  }

  /** @param {KeyboardEvent} event */
  #move(event) {
    /** @type {Record<string, number>} */
    const steps = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -this.page,
      PageDown: this.page,
      Home: -this.size,
      End: this.size
    };
    const step = steps[event.key];
    if (!step || event.target !== this.element) return;
    event.preventDefault();
    this.cursor = Math.max(Math.min(this.cursor + step, this.size - 1), 0);
    this.behaviour.moved?.(event);
    this.reveal(this.cursor, this.cursor < this.first ? 0 : 1);
  }
}
