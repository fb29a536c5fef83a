// The selected lines, as spans, since there may be billions.
/** @import {Span} from './types' */

export class Selection {
  /** @type {Span[]} */
  spans = [];
  #anchor = 0;

  get size() {
    return this.spans.reduce((sum, [first, end]) => sum + end - first, 0);
  }

  /** @param {number} index */
  has(index) {
    return this.spans.some(([first, end]) => first <= index && index < end);
  }

  /** @param {number} anchor Where an extension would start. */
  clear(anchor) {
    this.spans = [];
    this.#anchor = anchor;
  }

  /** @param {number} index */
  only(index) {
    this.spans = [[index, index + 1]];
    this.#anchor = index;
  }

  /** @param {number} index */
  extendTo(index) {
    this.spans = [[Math.min(index, this.#anchor), Math.max(index, this.#anchor) + 1]];
  }

  /** @param {number} index */
  toggle(index) {
    this.#anchor = index;
    if (!this.has(index)) {
      this.spans = [...this.spans, [index, index + 1]];
      return;
    }
    /** @type {(span: Span) => Span[]} */
    const around =
        ([first, end]) => [[first, Math.min(end, index)], [Math.max(first, index + 1), end]];
    this.spans = this.spans.flatMap(around).filter(([first, end]) => first < end);
  }
}
