// Uses the window as a person would, and reads what it shows.
import assert from 'node:assert/strict';

import {openPage} from '../../../support/browser.js';

import {Debugger, eventually} from './debugger.js';

export class Window {
  /**
   * @param {import('playwright-core').Browser} browser
   * @param {string[]} words For `heddle debug --window`.
   */
  static async open(browser, words) {
    const window = new Window();
    window.debugger = new Debugger(['--window', ...words]);
    try {
      Object.assign(window, await openPage(browser, await window.debugger.address()));
      await window.shows('#state', 'not started');
    } catch (problem) {
      await window.debugger.kill();
      throw problem;
    }
    return window;
  }

  /** The page must have worked without an error, and without asking for anything elsewhere. */
  async close() {
    const problems = [...this.problems];
    await this.page.close();
    await this.debugger.kill();
    assert.deepEqual(problems, []);
  }

  /**
   * Waits until the elements have that text, with a bar between them.
   * @param {string} selector
   * @param {string | RegExp} expected
   */
  shows(selector, expected) {
    return eventually(async () => {
      const text = (await this.page.locator(selector).allTextContents()).join('|');
      (expected instanceof RegExp ? assert.match : assert.equal)(text, expected);
    });
  }

  /**
   * Waits until the rows in sight have those cells, with spaces between them.
   * @param {string} columns
   * @param {string[]} expected A group's heading counts as a row of one cell, after "+" or "-".
   * @param {string} filter Of the rows.
   */
  hasRows(columns, expected, filter = '') {
    const read = (rows, names) => rows.map((row) => {
      const heading = [...row.querySelectorAll('.group :is(b, span)')];
      const cells = names.map((name) => row.querySelector(`[data-column=${name}]`));
      const texts = heading.length > 0 ?
          [row.ariaExpanded === 'true' ? '-' : '+', ...heading.map((part) => part.textContent)] :
          cells.map((cell) => cell?.textContent || cell?.dataset.value);
      return texts.filter(Boolean).join(' ');
    });
    const rows = this.page.locator(`#table .row${filter}`);
    return eventually(
        async () => assert.deepEqual(await rows.evaluateAll(read, columns.split(' ')), expected));
  }

  /** @param {string} expected The names of the columns, with spaces between them. */
  hasColumns(expected) {
    const read = (cells) => cells.map((cell) => cell.dataset.column).join(' ');
    return eventually(
        async () =>
            assert.equal(await this.page.getByRole('columnheader').evaluateAll(read), expected));
  }

  /** @param {string} expected The header's block and thread. */
  hasFocus(expected) {
    return eventually(async () => {
      const fields = ['#block', '#thread'].map((field) => this.page.inputValue(field));
      assert.equal((await Promise.all(fields)).join(' '), expected);
    });
  }

  /**
   * @param {string} name
   * @param {string | RegExp} value
   */
  hasVariable(name, value) {
    return this.shows(`#variables .row:has(.name:text-is("${name}")) .value`, value);
  }

  /** @param {number} line */
  isAtLine(line) {
    return this.shows('#source [aria-current=true] .gutter', String(line));
  }

  cell(row, column = 'count') {
    return this.page.locator(`#table-${row} :is([data-column=${column}], .group)`);
  }

  /** @param {string} name */
  heading(name) {
    return this.page.getByRole('columnheader', {name, exact: true});
  }

  /** @param {string[]} labels An entry of the open menu, and then one of its submenu. */
  async choose(...labels) {
    for (const label of labels)
      await this.page.getByRole('menu').last().locator(`[aria-label="${label}"]`).click();
  }

  /**
   * @param {number} row
   * @param {string[]} labels
   */
  async useMenu(row, ...labels) {
    await this.cell(row).click({button: 'right'});
    await this.choose(...labels);
  }

  /** @param {string[]} keys */
  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async typeFocus(block, thread) {
    await this.page.fill('#block', block);
    await this.page.fill('#thread', thread);
    await this.press('Enter');
  }

  /** @param {string} place */
  async breakAt(place) {
    await this.page.fill('#break-at', place);
    await this.press('Enter');
    await this.shows('#breakpoints .name', new RegExp(place));
  }

  /** @param {string} place */
  async runTo(place) {
    await this.breakAt(place);
    await this.page.click('#run');
    await this.shows('#stack-0 .place', place);
    await this.shows('#totals', /thread/);
  }

  /** @param {string} place */
  async deleteBreakpoint(place) {
    const row = `#breakpoints .row:has-text("${place}")`;
    await this.page.click(`${row} .delete`);
    await this.shows(row, '');
  }
}
