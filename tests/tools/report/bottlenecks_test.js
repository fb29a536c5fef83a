// Runs each kernel of bottlenecks.cu, which $BOTTLENECKS names, and reads the page's verdict.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {after, before, describe, it} from 'node:test';

import {openPage, startBrowser} from '../../support/browser.js';

import {outputOf, read, urlOf} from './command.js';

const kLines = readFileSync(new URL('bottlenecks.cu', import.meta.url), 'utf8').split('\n');
const kLimiters = {
  stream: 'DRAM bandwidth',
  row_sums: 'Uncoalesced access',
  tile_columns: 'Bank conflicts',
  few_lanes: 'Divergence',
  big_tiles: 'Low occupancy: shared memory',
};

describe('a real run', () => {
  let browser;
  before(async () => browser = await startBrowser());
  after(() => browser.close());

  for (const [name, limiter] of Object.entries(kLimiters)) {
    it(`of ${name} is limited by ${limiter}`, async () => {
      const index = kLines.findIndex((line) => line.endsWith(`// Causes ${limiter}.`));
      const location = `bottlenecks.cu:${index + 1}`;
      outputOf(
          'run', '--mode', 'at', '--profile', `${name}.gz`, '--stats', 'stats.json',
          process.env.BOTTLENECKS, name);
      const summary = outputOf('report', `${name}.gz`);
      const cycles = JSON.parse(read('stats.json')).kernels[0].cycles.toLocaleString('en-US');
      assert.match(
          summary,
          new RegExp(
              `${name}: ${cycles} cycles.*\n(.*dominates.*\n)? +${limiter} .*\n +${location}: `));
      assert.match(outputOf('report', 'stats.json'), new RegExp(`${name}: ${cycles} cycles`));

      const {page, problems} = await openPage(browser, urlOf(`${name}.html`));
      assert.equal(await page.innerText('.limiter strong'), limiter);
      assert.equal(await page.textContent('.verdict > .culprit code'), kLines[index].trim());
      await page.getByRole('button', {name: location}).first().click();
      assert.equal(await page.textContent('[data-table=source] .chosen .code'), kLines[index]);
      assert.deepEqual(problems, []);
      await page.close();
    });
  }
});
