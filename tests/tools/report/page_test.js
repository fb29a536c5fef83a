// Drives the page in Chromium.
/* global Chart */
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {after, before, describe, it} from 'node:test';

import {openPage, startBrowser} from '../../support/browser.js';

import {outputOf, read, reportOn, urlOf} from './command.js';
import {gzipped, kRichLaunch, kStatistics, launch, oneLaunch, preamble} from './profiles.js';

describe('the page', () => {
  let browser;
  before(async () => browser = await startBrowser());
  after(() => browser.close());

  /**
   * Each page must work without an error or a request.
   * @param {(string | Buffer)[]} files
   * @param {(page: import('playwright-core').Page) => Promise<void>} check
   */
  async function visit(files, check) {
    reportOn(...files);
    const {page, problems} = await openPage(browser, urlOf('page.html'));
    assert.deepEqual(problems, []);
    await check(page);
    assert.deepEqual(problems, []);
    await page.close();
  }

  const drawn = (canvas) =>
      canvas.evaluate((node) => Chart.getChart(node).data.datasets.map((set) => set.data));

  it('opens with the limiter, and draws every part',
     () => visit([gzipped(oneLaunch(kRichLaunch))], async (page) => {
       assert.match(
           await page.locator('section').first().innerText(),
           /DRAM bandwidth.*88% of the peak.*k\.cu:1.*x = in\[i\];.*Try:/s);
       assert.match(await page.innerText('[data-table=occupancy]'), /Nothing caps it/);
       assert.match(await page.innerText('[data-table=stalls]'), /Waiting for memory\s+88%/);
       assert.match(
           await page.textContent('[data-table=traffic] svg'),
           /L216\.7% hits.*391 KiB read156 KiB written/);
       assert.deepEqual((await drawn(page.getByLabel('Roofline'))).at(-1), [{x: 0.5, y: 28}]);
       assert.deepEqual(await page.locator('.plots figcaption').allInnerTexts(), [
         'IPC', 'Issue slots', 'Resident blocks', 'Divergence', 'Hit rates', 'L2 reads and writes',
         'DRAM use', 'Memory latency'
       ]);
       assert.deepEqual(
           (await drawn(page.getByLabel('DRAM use')))[0].map((point) => point.y),
           [0, 62.5, 62.5, 62.5]);
       const isPainted = (canvas) => canvas.getContext('2d')
                                         .getImageData(0, 0, canvas.width, canvas.height)
                                         .data.some(Boolean);
       for (const canvas of await page.locator('canvas').all()) {
         await page.waitForFunction(isPainted, await canvas.elementHandle());
       }

       await page.hover('[data-table=sm_issue] canvas', {position: {x: 200, y: 200}});
       assert.equal(
           await page.innerText('[data-table=sm_issue] output'), 'SM 1, cycles 1,000 to 6,000: 5%');
       await page.selectOption('select[aria-label="By channel"]', 'DRAM use');
       assert.match(await page.innerText('[data-table=channel_dram] .key'), /62\.5%/);

       assert.deepEqual(await drawn(page.getByLabel('Mean latency')), [[400, 100, 300]]);
       await page.selectOption('select[aria-label=Latency]', 'By bank');
       assert.match(await page.innerText('#latency'), /Channel 3 bank 5.*20 transactions/s);
       assert.deepEqual(await drawn(page.getByLabel('Latency histogram')), [[16, 4]]);

       assert.match(await page.innerText('[data-table=source] .chosen'), /x = in\[i\];\s+90\.0%/);
       await page.getByText('y *= x;').click();
       assert.match(await page.innerText('[data-table=ptx] .chosen'), /mul\.f32.*10\.0%\s+8/s);

       const background = () =>
           page.evaluate(() => getComputedStyle(document.body).backgroundColor);
       const [light, lightText] =
           [await background(), await page.evaluate(() => Chart.defaults.color)];
       await page.emulateMedia({colorScheme: 'dark'});
       await page.waitForFunction((colour) => Chart.defaults.color !== colour, lightText);
       assert.notEqual(await background(), light);
     }));

  it('keeps names, paths and source as text, and exports what --csv does', () => {
    const markup = '</script><!--<img src=x onerror=alert(1)>';
    const records = oneLaunch(
        {...kRichLaunch, name: `@${markup}`}, {path: `=${markup}`, text: ` -"a",${markup}`});
    return visit([gzipped(records)], async (page) => {
      assert.equal(await page.innerText('.verdict h3'), `@${markup}`);
      assert.equal(await page.innerText('.culprit code'), `-"a",${markup}`);
      assert.equal(await page.locator('img').count(), 0);
      outputOf('report', 'a.gz', '--csv', 'tables');
      for (const id of ['source', 'timeline']) {
        const [download] = await Promise.all(
            [page.waitForEvent('download'), page.click(`[data-table=${id}] .csv`)]);
        assert.equal(download.suggestedFilename(), `${id}.csv`);
        assert.equal(
            readFileSync(await download.path(), 'utf8'),
            read(`tables/${id}.csv`).replaceAll(/^[^,]*,[^,]*,/gm, ''));
      }
      assert.ok(read('tables/source.csv').includes(`,'=${markup},1,"' -""a"",${markup}",`));
    });
  });

  it('compares two runs, and shows any kernel of either', () => {
    const first = [
      ...preamble(), ...launch(kRichLaunch), ...launch({launch: 2, name: 'gone', cycles: 4000}),
      {type: 'end'}
    ];
    const config =
        preamble()[0].config.replace('count = 2, clock = "1 GHz"', 'count = 2, clock = "2 GHz"');
    const second = oneLaunch({cycles: 4500, rates: {'sm.fp32_cycles': 7}}, {config});
    return visit([gzipped(first), gzipped(second)], async (page) => {
      assert.deepEqual(await page.locator('.changes li').allInnerTexts(), [
        'k is 4.00× faster in B; its limiter changed from DRAM bandwidth to Compute: FP32 unit.',
        'gone runs only in A.'
      ]);
      assert.match(
          await page.innerText('[data-table=changed_metrics]'), /Cycles\s+11,000\s+5,500\s+-50/);
      assert.match(
          await page.innerText('[data-table=changed_configuration]'), /sm\.clock\s+1 GHz\s+2 GHz/);
      await page.getByRole('button', {name: 'gone'}).click();
      assert.match(await page.innerText('[data-table=metrics]'), /Cycles\s+5,000/);
      await page.selectOption('select[aria-label=Kernel]', 'All cycle-level kernels');
      assert.equal((await drawn(page.getByLabel('IPC')))[0].at(-1).x, 16000);
      await page.getByRole('button', {name: 'Run B'}).first().click();
      assert.equal(await page.innerText('.limiter strong'), 'Compute: FP32 unit');
    });
  });

  it('says what a partial input lacks', async () => {
    const profile = gzipped(oneLaunch(kRichLaunch));
    for (const [file, notice] of [
             [profile.subarray(0, profile.length - 400), /cut off/],
             [profile.subarray(0, 20), /cut off.*no kernel/],
             [kStatistics, /--profile gives the rest.*--mode at gives the rest/],
    ]) {
      await visit(
          [file],
          async (page) =>
              assert.match((await page.locator('.notice').allInnerTexts()).join(), notice));
    }
  });
});
