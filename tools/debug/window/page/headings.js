// The table's headings, which sort and can be moved.
/** @import {Column} from './types' */
/** @import {Choices} from './view.js' */
import {dispatch, html, icon, within} from './dom.js';
import {kColumns} from './view.js';

export class Headings {
  element = html('div', {role: 'row', class: 'headings'});
  /** @type {Column} The one that Tab stops at. */
  #last = 'flag';
  #drawn = '';

  /** @param {Choices} choices */
  constructor(choices) {
    this.choices = choices;
    /** @param {Event} event */
    const nameAt = (event) =>
        /** @type {Column} */ (within(event, '[data-column]')?.dataset.column);
    /** @type {Column | null} */
    let dragged = null;
    const {element} = this;
    element.addEventListener('focusin', (event) => this.#last = nameAt(event));
    element.addEventListener('click', (event) => nameAt(event) && choices.sortBy(nameAt(event)));
    element.addEventListener('keydown', (event) => this.#press(event, nameAt(event)));
    element.addEventListener('dragstart', (event) => {
      dragged = nameAt(event);
      event.dataTransfer?.setData('text/plain', dragged);
    });
    element.addEventListener('dragover', (event) => {
      if (!dragged) return;
      event.preventDefault();
      this.#markTarget(nameAt(event));
    });
    element.addEventListener('drop', (event) => {
      event.preventDefault();
      if (dragged && nameAt(event)) choices.move(dragged, nameAt(event));
      dragged = null;
    });
    element.addEventListener('dragend', () => this.#markTarget(null));
  }

  /** @param {import('./types').View} view */
  draw({shown, sort, descending}) {
    const wanted = JSON.stringify([shown, sort, descending]);
    if (wanted === this.#drawn) return;
    this.#drawn = wanted;
    const hadFocus = this.element.contains(document.activeElement);
    if (!shown.includes(this.#last)) this.#last = shown[0];
    this.element.replaceChildren(...shown.map((name) => {
      const column = kColumns[name];
      const direction = descending ? 'descending' : 'ascending';
      return html(
          'div', {
            role: 'columnheader',
            'data-column': name,
            'aria-label': column.title,
            'aria-sort': name === sort ? direction : 'none',
            class: column.icon  ? 'mark' :
                column.isNumber ? 'number' :
                                  '',
            title: `${column.title}: click to sort, drag to move`,
            draggable: true,
            tabindex: name === this.#last ? 0 : -1,
          },
          column.icon ? icon(column.icon) : column.title, name === sort && icon(direction));
    }));
    if (hadFocus) this.#focus(this.#last);
  }

  /** @param {Column | undefined} name */
  #focus(name) {
    /** @type {HTMLElement | null} */ (this.element.querySelector(`[data-column=${name}]`))
        ?.focus();
  }

  /** @param {Column | null} name */
  #markTarget(name) {
    for (const cell of this.element.querySelectorAll('div'))
      cell.classList.toggle('target', cell.dataset.column === name);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Column} name
   */
  #press(event, name) {
    const {choices} = this;
    const {shown} = choices.view;
    const [left, right] = [-1, 1].map((step) => shown[shown.indexOf(name) + step]);
    dispatch(event, {
      Enter: () => choices.sortBy(name),
      ' ': () => choices.sortBy(name),
      ArrowLeft: () => this.#focus(left),
      ArrowRight: () => this.#focus(right),
      'Shift+ArrowLeft': () => left && choices.move(name, left),
      'Shift+ArrowRight': () => right && choices.move(name, right),
    });
  }
}
