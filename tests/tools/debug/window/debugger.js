// Runs `heddle debug --window`, which $HEDDLE names, with its console on a pipe.
import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {readFileSync} from 'node:fs';
import {setTimeout as sleep} from 'node:timers/promises';

const kPatience = 60_000;

/**
 * Repeats a check until it passes.
 * @template T
 * @param {() => T | Promise<T>} check
 */
export async function eventually(check) {
  for (const deadline = Date.now() + kPatience;; await sleep(25)) {
    try {
      return await check();
    } catch (problem) {
      if (Date.now() > deadline) throw problem;
    }
  }
}

const lines = readFileSync(new URL('threads.cu', import.meta.url), 'utf8').split('\n');

/** @param {string} name As after "at:" in threads.cu. */
export function lineOf(name) {
  const index = lines.findIndex((line) => line.endsWith(`// at: ${name}`));
  assert.ok(index >= 0, name);
  return index + 1;
}

/** @param {string} name */
export const at = (name) => `threads.cu:${lineOf(name)}`;

export class Debugger {
  /** The console's and the program's, since the last line was typed. */
  output = '';

  /** @param {string[]} words */
  constructor(words) {
    this.process = spawn(process.env.HEDDLE, ['debug', ...words]);
    this.ended = once(this.process, 'close');
    for (const stream of [this.process.stdout, this.process.stderr])
      stream.on('data', (bytes) => this.output += bytes);
  }

  async address() {
    return (await this.prints(/GPU Threads window: (\S+)\n/))[1];
  }

  /** @param {RegExp} pattern */
  prints(pattern) {
    return eventually(() => {
      assert.match(this.output, pattern);
      return this.output.match(pattern);
    });
  }

  /**
   * @param {string} line
   * @param {RegExp} answer
   */
  type(line, answer = /(?:)/) {
    this.output = '';
    this.process.stdin.write(`${line}\n`);
    return this.prints(answer);
  }

  async kill() {
    this.process.kill();
    await this.ended;
  }
}
