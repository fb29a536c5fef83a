// Headless Chromium for tests that run under `node --test`.
import {accessSync, constants} from 'node:fs';
import {delimiter, join} from 'node:path';
import {chromium} from 'playwright-core';

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Starts the browser that $CHROMIUM names, or else the one on PATH. */
export function startBrowser() {
  const onPath =
      (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM || onPath.find(isExecutable);
  if (!executablePath) throw new Error('install chromium, or set CHROMIUM');
  return chromium.launch({executablePath, args: ['--disable-gpu', '--disable-quic']});
}

/**
 * Opens a page. `problems` gathers its errors, and its requests for anything but `url`, which are
 * refused.
 * @param {import('playwright-core').Browser} browser
 * @param {string} url
 * @param {import('playwright-core').BrowserContextOptions} options
 */
export async function openPage(browser, url, options = {}) {
  const page = await browser.newPage({viewport: {width: 1360, height: 900}, ...options});
  /** @type {string[]} */
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  await page.route((other) => !other.href.startsWith(url), (route) => {
    problems.push(`asked for ${route.request().url()}`);
    return route.abort();
  });
  await page.goto(url);
  return {page, problems};
}
