// Everything that can be done to the table, at one stop of the kernel `tour`.
import assert from 'node:assert/strict';
import {after, before, beforeEach, describe, it} from 'node:test';

import {startBrowser} from '../../../support/browser.js';

import {at, lineOf} from './debugger.js';
import {Window} from './page.js';

// The threads, status, block and first thread of each row.
const kRows = [
  '96 Complete (0,0,0) (0,0,0)',
  '8 Active (1,0,0) (0,0,0)',
  '24 Diverged (1,0,0) (8,0,0)',
  '32 Blocked (1,0,0) (0,1,0)',
  '32 Blocked (1,0,0) (0,2,0)',
  '32 Active (2,0,0) (0,0,0)',
  '32 Blocked (2,0,0) (0,1,0)',
  '32 Blocked (2,0,0) (0,2,0)',
  '96 Not started (0,1,0) (0,0,0)',
  '96 Not started (1,1,0) (0,0,0)',
  '96 Not started (2,1,0) (0,0,0)',
];
const kFirstColumns = 'flag current frozen count line location status block thread sm warp';
const kFlagged = ':has([data-column=flag][data-value=yes])';
const kFrozen = '[data-frozen=all]:has(.snow)';
const kSelected = '[aria-selected=true]';

let browser;
before(async () => browser = await startBrowser());
after(() => browser.close());

for (const mode of ['lt', 'at']) {
  describe(`the table in ${mode}`, () => {
    let window;
    let page;
    const hasRows = (indices, filter) =>
        window.hasRows('count status block thread', indices.map((index) => kRows[index]), filter);
    const hasAllRows = () => hasRows([...kRows.keys()]);

    before(async () => {
      window = await Window.open(
          browser, ['--mode', mode, '--set', 'sm.count=1', process.env.THREADS, 'tour']);
      page = window.page;
      await window.runTo(at('weigh'));
    });
    after(() => window.close());

    it('has a row for the threads that agree', async () => {
      await window.hasColumns(kFirstColumns);
      await hasAllRows();
      await hasRows([1], ':has([data-column=current] .arrow)');
      await window.hasFocus('(1,0,0) (0,0,0)');
      await window.shows('#totals', '576 threads · 11 rows');
      await window.hasRows(
          'line location sm',
          [
            '', `${at('weigh')} weigh 0`, `${at('barrier')} tour 0`, `${at('waiting')} tour 0`,
            `${at('tour')} tour`
          ],
          ':is(#table-0, #table-1, #table-3, #table-5, #table-8)');
      const warps = await page.locator('.row [data-column=warp]').allTextContents();
      assert.equal(new Set(warps.filter(Boolean)).size, 6);
    });

    it('switches thread by a double click, Enter, the menu or the header', async () => {
      await window.cell(3).dblclick();
      await window.hasFocus('(1,0,0) (0,1,0)');
      await window.hasVariable('id', '32');
      await window.isAtLine(lineOf('barrier'));
      await window.debugger.type('cuda block thread', /block \(1,0,0\), thread \(0,1,0\)/);
      await window.press('ArrowDown', 'ArrowDown', 'Enter');
      await hasRows([5], '[aria-current=true]');
      await window.useMenu(9, 'Switch to thread');
      await window.hasFocus('(1,1,0) (0,0,0)');
      await window.isAtLine(lineOf('tour'));
      await window.typeFocus(' 2', '(5, 2)');
      await window.hasFocus('(2,0,0) (5,2,0)');
      await window.hasVariable('id', '69');
      await window.debugger.type('cuda block (1,0,0) thread (0,0,0)');
      await hasRows([1], '[aria-current=true]');
    });

    // The rest is the same in either mode.
    if (mode === 'lt') describe('and its', () => usesOfTheTable());

    function usesOfTheTable() {
      beforeEach(async () => {
        await page.reload();
        await hasAllRows();
      });

      it('refusal of threads that are absent or complete', async () => {
        await window.cell(0).dblclick();
        await window.shows('#complaint', /complete, so none can be the current one/);
        await window.useMenu(0, 'Freeze');
        await window.shows('#complaint', /complete, so they cannot be frozen/);
        await window.typeFocus('3', '0');
        await window.shows('#complaint', 'There is no block 3: the last is (2,1,0).');
        await window.typeFocus('1', '<i>');
        await window.shows('#complaint', /^"<i>" names no thread/);
        await window.typeFocus('0', '0');
        await window.shows('#complaint', 'That thread has exited.');
        await window.press('Escape');
        await window.hasFocus('(1,0,0) (0,0,0)');
      });

      it('sorting', async () => {
        await window.heading('Threads').click();
        await hasRows([1, 2, 3, 4, 5, 6, 7, 0, 8, 9, 10]);
        await window.heading('Threads').click();
        await hasRows([0, 8, 9, 10, 3, 4, 5, 6, 7, 2, 1]);
        assert.equal(await window.heading('Threads').getAttribute('aria-sort'), 'descending');
        await window.heading('Threads').click();
        await hasAllRows();
        await window.press('ArrowRight', 'ArrowRight', 'ArrowRight', 'Enter');
        await hasRows([1, 5, 2, 3, 4, 6, 7, 8, 9, 10, 0]);
      });

      it('order of columns', async () => {
        await window.heading('Block').dragTo(window.heading('Threads'));
        await window.hasColumns(
            'flag current frozen block count line location status thread sm warp');
        await window.heading('Flag').focus();
        await window.press('Shift+ArrowRight');
        await window.hasColumns(
            'current flag frozen block count line location status thread sm warp');
        await window.press('Shift+ArrowRight');
        await window.hasColumns(
            'current frozen flag block count line location status thread sm warp');
        await window.shows('#table-0 > :nth-child(4)', '(0,0,0)');
      });

      it('choice of columns', async () => {
        await window.useMenu(1, 'Columns', 'Address');
        await window.shows('#table-1 [data-column=address]', /^0x[0-9a-f]+$/);
        await window.useMenu(1, 'Columns', 'Address');
        await window.hasColumns(kFirstColumns);
        for (const name of ['Warp', 'Block', 'Line', 'Location']) {
          await page.click('#columns');
          await window.choose(name);
        }
        await window.hasRows(
            'count status',
            ['96 Complete', '40 Active', '24 Diverged', '128 Blocked', '288 Not started']);
      });

      it('groups', async () => {
        const headings =
            (sign) => [['Active', 40], ['Diverged', 24], ['Blocked', 128], ['Not started', 288],
                       ['Complete', 96]]
                          .map(([status, count]) => `${sign} Status: ${status} ${count} threads`);
        await window.useMenu(1, 'Group by', 'Status');
        await window.hasRows('count', headings('-'), '[aria-expanded]');
        await window.useMenu(0, 'Collapse groups');
        await window.hasRows('count', headings('+'));
        await window.cell(0).dblclick();
        await window.hasRows('count', [headings('-')[0], '8', '32', ...headings('+').slice(1)]);
        await window.press('ArrowLeft');
        await window.hasRows('count', headings('+'));
        await window.press('ArrowDown', 'ArrowRight');
        await window.hasRows('count', ['24'], ':not([aria-expanded])');
        await page.click('#table-1 .open');
        await window.hasRows('count', headings('+'));

        await window.useMenu(2, 'Flag');
        await window.shows('#table-2 .muted', '128 threads, 128 flagged');
        await window.useMenu(0, 'Expand groups');
        await hasRows([3, 4, 6, 7], kFlagged);
        await window.useMenu(5, 'Unflag');
        await hasRows([], kFlagged);

        for (const [name, groups] of Object.entries({
               Flag: 1,
               Current: 2,
               Frozen: 1,
               Threads: 4,
               Location: 3,
               Kernel: 1,
               Block: 6,
               'First thread': 4,
               SM: 2,
               Warp: 7
             })) {
          await page.click('#group');
          await window.choose(name);
          await window.shows('.group b', new RegExp(`^(${name}: [^|]+(\\||$)){${groups}}$`));
        }
        await window.useMenu(0, 'Group by', 'None');
        await hasAllRows();
      });

      it('selection', async () => {
        await window.cell(2).click();
        await window.cell(5).click({modifiers: ['Shift']});
        await window.cell(3).click({modifiers: ['Control']});
        await window.cell(9).click({modifiers: ['Control']});
        await hasRows([2, 4, 5, 9], kSelected);
        await window.press(
            'Home', 'Shift+ArrowDown', 'Control+ArrowDown', 'Control+ArrowDown', 'Space');
        await hasRows([0, 1, 3], kSelected);
        await window.press('Control+a');
        await window.shows('#selected', '11 rows selected');
        await window.press('Escape');
        await hasRows([], kSelected);
      });

      it('flags, which the console shares', async () => {
        await page.click('#only-flagged');
        await window.shows('#no-threads', 'No thread is flagged.');
        await page.click('#only-flagged');
        await window.cell(2, 'flag').click();
        await hasRows([2], kFlagged);
        await window.cell(8).click();
        await window.cell(9).click({modifiers: ['Shift']});
        await window.useMenu(9, 'Flag');
        await hasRows([2, 8, 9], kFlagged);
        await hasRows([8, 9], kSelected);
        await window.useMenu(0, 'Show only flagged');
        await hasRows([2, 8, 9]);
        await window.cell(1, 'flag').click();
        await hasRows([2, 9]);
        await window.debugger.type('cuda flag block (2,0,0) thread (3,1,0)');
        await window.hasRows('count thread', ['24 (8,0,0)', '1 (3,1,0)', '96 (0,0,0)']);
        await window.press('Control+a', 'f');
        await hasRows([]);
        await page.click('#only-flagged');
        await hasAllRows();
      });

      it('freezing, which the console shares', async () => {
        await window.useMenu(3, 'Freeze');
        await hasRows([3], kFrozen);
        await window.cell(10, 'frozen').click();
        await hasRows([3, 10], kFrozen);
        await window.press('ArrowUp', 'z');
        await hasRows([3, 9, 10], kFrozen);
        await window.cell(4).click();
        await page.click('#freeze');
        await window.shows('#totals', /256 frozen/);
        await page.click('#thaw');
        await hasRows([3, 9, 10], kFrozen);
        await window.useMenu(10, 'Thaw');
        await hasRows([3, 9], kFrozen);
        await window.debugger.type('cuda thaw block (1,1,0)');
        await hasRows([3], kFrozen);
        await window.cell(3).click();
        await window.press('z');
        await hasRows([], kFrozen);
      });

      it('menu, by keyboard', async () => {
        await window.cell(4).click();
        await window.press('Shift+F10', 'ArrowDown', 'Enter');
        await hasRows([4], kFlagged);
        await window.press('ContextMenu', 'ArrowDown', 'ArrowDown', 'Space');
        await hasRows([], kFlagged);
        await window.press('Shift+F10', 'End', 'ArrowUp', 'ArrowUp', 'ArrowRight', 'ArrowLeft');
        assert.equal(await page.getByRole('menu').count(), 1);
        await window.press('ArrowRight', 'ArrowUp', 'Enter');
        await window.shows('#group-name', 'Warp');
        await window.press('Shift+F10', 'Escape');
        assert.equal(await page.getByRole('menu').count(), 0);
        assert.equal(await page.evaluate(() => document.activeElement.id), 'table');
      });

      it('refusal to act on rows that have changed', async () => {
        await window.cell(4).click({button: 'right'});
        await window.debugger.type('cuda flag block (1,0,0) thread (1,0,0)');
        await window.shows('#totals', /1 flagged · 12 rows/);
        await window.choose('Freeze');
        await window.shows('#complaint', /Nothing was done/);
        await hasRows([], kFrozen);
        await window.debugger.type('cuda unflag block (1,0,0) thread (1,0,0)');
        await hasAllRows();
      });
    }
  });
}
