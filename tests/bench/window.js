// How long the GPU Threads window takes to paint its table anew, with a million threads of which
// as many as fit are on the GPU. $HEDDLE names the command, and $THREADS the program.
import {startBrowser} from '../support/browser.js';
import {at} from '../tools/debug/window/debugger.js';
import {Window} from '../tools/debug/window/page.js';

const kBlocks = 4096;         // Of 256 threads.
const kResidentBlocks = 640;  // A V100 has 80 SMs of 2,048 threads.
const kRepeats = 5;
const kLimitMs = 1000;

// In the page: the time from the next click or key to the frame after the table has changed.
function startClock() {
  const shown = () => ['#table', '#totals'].map((id) => document.querySelector(id).textContent) +
      document.querySelector('#table [aria-current=true]')?.id;
  const nextFrame = () => new Promise(requestAnimationFrame);
  const before = shown();
  let start = 0;
  for (const type of ['click', 'keydown'])
    addEventListener(type, (event) => start = event.timeStamp, {capture: true, once: true});
  globalThis.elapsed = (async () => {
    while (shown() === before || document.querySelector('#table [aria-busy]')) await nextFrame();
    await nextFrame();
    return performance.now() - start;
  })();
}

/** @param {Window} window */
async function measure(window) {
  const {page} = window;
  const slowest = {};
  const time = async (name, action) => {
    await page.evaluate(startClock);
    await action();
    const elapsed = await page.evaluate(() => globalThis.elapsed);
    slowest[name] = Math.max(slowest[name] ?? 0, Math.round(elapsed));
  };
  const groupBy = async (name) => {
    await page.click('#group');
    await time('group', () => window.choose(name));
  };

  await window.runTo(at('crowd'));
  await window.shows('#totals', /^1,048,576 threads/);
  for (let i = 0; i < kRepeats; ++i)
    await time('continue to a stop', () => page.click('#continue'));
  for (let i = 0; i < kRepeats; ++i) {
    await groupBy('Block');
    await groupBy('None');
    for (let turn = 0; turn < 3; ++turn) await time('sort', () => window.heading('Warp').click());
    await page.focus('#table');
    await time('scroll to the end', () => window.press('End'));
    for (const [name, key] of [['flag all', 'f'], ['freeze all', 'z']]) {
      for (let turn = 0; turn < 2; ++turn) {
        await window.press('Control+a');
        await time(name, () => window.press(key));
      }
    }
  }
  return slowest;
}

const browser = await startBrowser();
const results = {};
for (const mode of ['lt', 'at']) {
  const window = await Window.open(
      browser, ['--mode', mode, process.env.THREADS, 'crowd', `${kBlocks}`, `${kResidentBlocks}`]);
  try {
    results[mode] = await measure(window);
  } finally {
    await window.close();
  }
}
await browser.close();

console.log('The slowest refresh, in milliseconds:');
console.table(results);
if (Object.values(results).flatMap(Object.values).some((ms) => ms >= kLimitMs)) {
  console.error(`A refresh took ${kLimitMs} ms or more.`);
  process.exitCode = 1;
}
