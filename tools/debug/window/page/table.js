// The table of threads. The debugger computes it, and the page holds only the lines near those in
// sight.
/** @import {Line, Lines, Span, State} from './types' */
import {byId, counted} from './dom.js';
import {Headings} from './headings.js';
import {rowFor, summary} from './lines.js';
import {ask, messageOf} from './link.js';
import {List} from './list.js';
import {Selection} from './selection.js';
import {Choices, kColumns} from './view.js';

const kMargin = 50;  // Lines that are fetched on either side of those in sight.
const kTally = {
  threads: 0,
  flagged: 0,
  frozen: 0,
  complete: 0
};
/** @type {Lines} */
const kNoLines = {
  layout: '',
  size: 0,
  tally: kTally,
  current: null,
  first: 0,
  lines: []
};

const kWhyEmpty = {
  'not started': 'The program has not started.',
  running: 'The program is running.',
  stopped: 'No kernel is running.',
  exited: 'The program has ended.',
};

export class Table extends EventTarget {
  choices = new Choices();
  selection = new Selection();
  /** The view that `held` answers. */
  view = this.choices.view;
  held = kNoLines;
  /** Set for a change that the user makes to the selected rows, after which they stay selected. */
  keepsSelection = false;
  /** @type {State | null} */
  #state = null;
  #headings = new Headings(this.choices);
  #lastLoad = Promise.resolve();
  #isFilling = false;

  /** @param {Pick<import('./list.js').Behaviour, 'pressed' | 'moved'>} input */
  constructor(input) {
    super();
    this.list = new List(byId('table'), {
      ...input,
      header: this.#headings.element,
      row: (index) => {
        const row = rowFor(this.line(index), this.view);
        row.setAttribute('aria-rowindex', String(index + 2));
        row.setAttribute('aria-selected', String(this.selection.has(index)));
        return row;
      },
      scrolled: () => {
        this.markSelection();
        this.#fill();
      },
    });
    this.choices.addEventListener('changed', () => this.#load());
    this.choices.addEventListener('rearranged', () => this.#load(true));
  }

  get isStopped() {
    return this.#state?.state === 'stopped';
  }

  /**
   * @param {number} index
   * @returns {Line | undefined}
   */
  line(index) {
    return this.held.lines[index - this.held.first];
  }

  /**
   * Names lines as they are shown now.
   * @param {Span[]} spans
   */
  reference(spans) {
    return {view: this.view, layout: this.held.layout, spans};
  }

  /** @param {State} state */
  async update(state) {
    /** @param {State | null} other */
    const threadOf = (other) => JSON.stringify({...other?.focus, frame: 0});
    // The last stop's rows stay, so that a step does not flicker.
    const before = this.#state;
    this.#state = state.state === 'running' && before ? {...before, state: 'running'} : state;
    if (state.state === 'running' && this.held.size > 0) return;
    this.choices.hasSeveralKernels = state.kernels.length > 1;
    await this.#load();
    if (threadOf(state) !== threadOf(before)) this.revealCurrent();
    await this.#lastLoad;
  }

  revealCurrent() {
    if (this.held.current === null) return;
    if (this.selection.size === 0) this.selection.clear(this.list.cursor = this.held.current);
    this.list.reveal(this.held.current, 0.3);
  }

  markSelection() {
    for (const row of this.list.rowsInSight) {
      const index = Number(row.dataset.index);
      row.setAttribute('aria-selected', String(this.selection.has(index)));
    }
    const {size} = this.selection;
    byId('selected').textContent = size > 1 ? `${counted(size, 'row')} selected` : '';
  }

  // Fetches what scrolling has brought into sight.
  async #fill() {
    const {first, page, size} = this.list;
    const isHeld = this.line(first) && this.line(Math.min(first + page, size - 1));
    if (size === 0 || isHeld || this.#isFilling || !this.isStopped) return;
    this.#isFilling = true;
    await this.#load();
    this.#isFilling = false;
    this.#fill();
  }

  // One at a time, so that an old answer never replaces a newer.
  #load(fromTop = false) {
    this.#lastLoad = this.#lastLoad.then(async () => {
      const {view} = this.choices;
      const first = fromTop ? 0 : Math.max(this.list.first - kMargin, 0);
      try {
        const count = Math.min(this.list.page + 2 * kMargin, 1000);
        this.#show(await ask('lines', {view, first, count}), view, fromTop, '');
      } catch (problem) {
        this.#show(kNoLines, view, fromTop, messageOf(problem));
      }
    });
    return this.#lastLoad;
  }

  /**
   * @param {Lines} lines
   * @param {import('./types').View} view
   * @param {boolean} fromTop
   * @param {string} problem
   */
  #show(lines, view, fromTop, problem) {
    const {list} = this;
    if (fromTop) list.first = list.cursor = 0;
    const mayHaveMoved = [view.sort, view.group].some((name) => name && kColumns[name].icon);
    const isAlike = this.keepsSelection && !mayHaveMoved && lines.size === this.held.size;
    if (lines.layout !== this.held.layout && !isAlike) this.selection.clear(list.cursor);
    this.keepsSelection = false;
    this.held = lines;
    this.view = view;

    list.element.style.setProperty(
        '--columns', view.shown.map((name) => kColumns[name].width).join(' '));
    list.element.setAttribute('aria-rowcount', String(lines.size + 1));
    this.#headings.draw(view);
    list.show(lines.size);
    const rows = view.group ? '' : ` · ${counted(lines.size, 'row')}`;
    byId('totals').textContent = lines.size > 0 ? summary(lines.tally) + rows : '';
    const isFiltered = this.isStopped && view.onlyFlagged && this.#state?.kernels.length;
    const why = isFiltered ? 'No thread is flagged.' : kWhyEmpty[this.#state?.state ?? 'running'];
    byId('no-threads').textContent = lines.size > 0 ? '' : problem || why;
    this.dispatchEvent(new Event('shown'));
  }
}
