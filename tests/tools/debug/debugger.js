// Runs the debugger that lies beside $HEDDLE, in a scratch folder.
import assert from 'node:assert/strict';
import {spawn, spawnSync} from 'node:child_process';
import {mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {dirname, join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';
import {fileURLToPath} from 'node:url';

export const folder = mkdtempSync(join(tmpdir(), 'heddle debug '));
process.on('exit', () => rmSync(folder, {recursive: true}));

export const kHeddle = process.env.HEDDLE;
export const kCudaGdb = join(dirname(kHeddle), 'heddle-cuda-gdb');
export const kProgram = join(process.env.BUILT, 'debuggee');
export const kSource = fileURLToPath(new URL('debuggee.cu', import.meta.url));
export const kModes = ['lt', 'at'];
export const kEnvironment = {
  ...process.env,
  HOME: folder,
  XDG_STATE_HOME: join(folder, 'state')
};
const kPatience = 120_000;

/**
 * The number of the first line that holds the text.
 * @param {string} file
 * @param {string | RegExp} text
 */
export function lineWith(file, text) {
  const index = readFileSync(file, 'utf8').split('\n').findIndex((line) => line.match(text));
  assert.notEqual(index, -1, `${text}`);
  return index + 1;
}

/** @param {string} name That of a comment in debuggee.cu. */
export const line = (name) => lineWith(kSource, `// @${name}$`);
/** @param {string} name */
export const at = (name) => `debuggee.cu:${line(name)}`;

/**
 * What debuggee.cu's `mirror` stores.
 * @param {number} i
 */
export function mirrored(i, scale = 10) {
  const j = i - i % 64 + 63 - i % 64;
  return scale * j * j + 2 * i + 1;
}
export const kSum = Array.from({length: 256}, (_, i) => mirrored(i)).reduce((a, b) => a + b);

/**
 * @param {string} name
 * @param {string} text
 */
export function write(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

/** @param {string} name */
export const read = (name) => readFileSync(join(folder, name), 'utf8');

/**
 * Runs heddle, with its stderr among its stdout.
 * @param {string[]} words
 * @param {import('node:child_process').SpawnSyncOptions} options
 */
export function heddle(words, options = {}) {
  const {status, stdout} = spawnSync(
      '/bin/sh', ['-c', 'exec "$@" 2>&1', 'sh', kHeddle, ...words],
      {cwd: folder, encoding: 'utf8', env: kEnvironment, timeout: kPatience, ...options});
  return {status, text: `${stdout}`};
}

/**
 * Runs each command in one batch, and checks what it prints. A string must be all of that.
 * @param {string[]} words
 * @param {([string] | [string, ...(string | RegExp)[]])[]} steps
 * @param {import('node:child_process').SpawnSyncOptions} options
 */
export function converse(words, steps, options = {}) {
  const commands = steps.flatMap(([command]) => ['-ex', 'echo \\001', '-ex', command]);
  const {text} = heddle(['debug', '--batch', ...commands, ...words], options);
  const answers = text.split('\x01').slice(1);
  const transcript = steps.map(([command], i) => `> ${command}\n${answers[i]}`);
  assert.equal(answers.length, steps.length, transcript.join(''));
  steps.forEach(([, ...expected], i) => {
    for (const wanted of expected) {
      const holds =
          typeof wanted === 'string' ? answers[i].trim() === wanted : wanted.test(answers[i]);
      assert.ok(holds, `expected ${wanted} at the end of:\n${transcript.slice(0, i + 1).join('')}`);
    }
  });
  return answers;
}

/**
 * Matches the source line that ends a stop's text.
 * @param {number} number
 */
export const shows = (number) => new RegExp(`^(0x\\w+\\t)?${number}\\t.*\\n(?![^]*^\\d+\\t)`, 'm');
/** @param {string | number} text What `print` shows. */
export const prints = (text) =>
    new RegExp(`^\\$\\d+ = ${`${text}`.replace(/[{}().*[\]]/g, '\\$&')}\\n$`);

/**
 * @template T
 * @param {() => T} condition
 * @param {() => string} explain
 * @returns {Promise<T>}
 */
export async function until(condition, explain) {
  for (const end = Date.now() + kPatience; Date.now() < end; await sleep(5)) {
    const result = condition();
    if (result) return result;
  }
  assert.fail(explain());
}

/** A process that is talked to through pipes, and is killed when the test ends. */
export class Dialogue {
  text = '';
  #seen = 0;

  /**
   * @param {import('node:test').TestContext} context
   * @param {string[]} words
   */
  constructor(context, words, env = kEnvironment) {
    this.child = spawn(words[0], words.slice(1), {cwd: folder, env});
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => this.text += text);
    }
    this.child.stdin.on('error', () => {});
    /** @type {Promise<number | null>} */
    this.status = new Promise((resolve) => this.child.on('exit', resolve));
    context.after(() => this.child.kill('SIGKILL'));
  }

  /** @param {string[]} lines */
  send(...lines) {
    this.child.stdin.write(lines.map((text) => `${text}\n`).join(''));
  }

  /**
   * Waits for text that comes after the last match.
   * @param {RegExp} pattern
   */
  async expect(pattern) {
    const match = await until(
        () => this.text.slice(this.#seen).match(pattern), () => `no ${pattern} in:\n${this.text}`);
    this.#seen += match.index + match[0].length;
    return match;
  }
}

/**
 * Checks that stopping and looking changes neither the output nor the statistics.
 * @param {string} command heddle's, for a run without the debugger
 * @param {string[]} words
 * @param {Parameters<typeof converse>[1]} steps The last one ends the run.
 */
export function assertUndisturbed(command, words, steps) {
  const plain =
      heddle([command, '--set', 'simulation.optimise=false', '--stats', 'plain.json', ...words]);
  assert.equal(plain.status, 0, plain.text);
  const last = converse(['--stats', 'debugged.json', ...words], steps).at(-1);
  assert.ok(last.includes(plain.text), `${last} lacks ${plain.text}`);
  assert.ok(JSON.parse(read('plain.json')).kernels[0].cycles > 0);
  assert.equal(read('debugged.json'), read('plain.json'));
}
