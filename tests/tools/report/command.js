// Runs the built command, which $HEDDLE names, in a scratch folder.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {pathToFileURL} from 'node:url';

export const folder = mkdtempSync(join(tmpdir(), 'heddle report '));
process.on('exit', () => rmSync(folder, {recursive: true}));

/** @param {string[]} words */
export function heddle(...words) {
  return spawnSync(process.env.HEDDLE, words, {cwd: folder, encoding: 'utf8'});
}

/** @param {string[]} words */
export function outputOf(...words) {
  const {status, stdout, stderr} = heddle(...words);
  assert.equal(status, 0, stderr);
  return stdout;
}

/**
 * @param {string} name
 * @param {string | Buffer} bytes
 */
export function write(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return name;
}

/** @param {string} name */
export function read(name) {
  return readFileSync(join(folder, name), 'utf8');
}

/** @param {string} name */
export function urlOf(name) {
  return pathToFileURL(join(folder, name)).href;
}

/**
 * Reports on the files' bytes into page.html, and returns the summary and the page's data.
 * @param {(string | Buffer)[]} files
 */
export function reportOn(...files) {
  const names = files.map((bytes, i) => write(`${'ab'[i]}.gz`, bytes));
  const summary = outputOf('report', ...names, '-o', 'page.html');
  /** @type {ReportData} */
  const data = JSON.parse(read('page.html').match(/"application\/json">(.*?)<\/script>/s)[1]);
  return {summary, data, run: data.runs[0], kernel: data.runs[0].kernels[0]};
}

/**
 * The cell in the row that starts with `row`.
 * @param {{tables: Table[]}} owner
 * @param {string} id
 * @param {Cell} row
 * @param {string} column
 */
export function cellOf(owner, id, row, column) {
  const table = owner.tables.find((any) => any.id === id);
  return table.rows.find(
      (any) => any[0] === row)[table.columns.findIndex((any) => any.name === column)];
}
