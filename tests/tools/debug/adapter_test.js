// Eclipse's cdt-gdb-adapter as the client, driven as an editor drives it.
import assert from 'node:assert/strict';
import {createRequire} from 'node:module';
import {test} from 'node:test';

import {Dialogue, kCudaGdb, kProgram, kSource, kSum, line, until} from './debugger.js';

const kAdapter = createRequire(import.meta.url).resolve('cdt-gdb-adapter/dist/debugAdapter.js');

class Editor extends Dialogue {
  #sequence = 0;
  #stops = 0;

  /** @returns {any[]} */
  get messages() {
    return this.text.split(/Content-Length: \d+\r\n\r\n/).flatMap((text) => {
      try {
        return [JSON.parse(text)];
      } catch {
        return [];  // It has not all come yet.
      }
    });
  }

  /**
   * @param {string} command
   * @param {object} parameters
   */
  async request(command, parameters = {}) {
    const seq = ++this.#sequence;
    const text = JSON.stringify({seq, type: 'request', command, arguments: parameters});
    this.child.stdin.write(`Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`);
    const response =
        await until(() => this.messages.find((any) => any.request_seq === seq), () => this.text);
    assert.ok(response.success, `${command}: ${response.message}`);
    return response.body;
  }

  /** @param {string} name */
  event(name, index = 0) {
    return until(() => this.messages.filter((any) => any.event === name)[index], () => this.text);
  }

  /**
   * Returns the stack at the stop that the request leads to.
   * @param {string} command
   */
  async go(command) {
    await this.request(command, {threadId: 1});
    const {threadId} = (await this.event('stopped', this.#stops++)).body;
    await this.request('threads');
    return (await this.request('stackTrace', {threadId})).stackFrames;
  }

  /** @param {number} variablesReference */
  async variables(variablesReference) {
    const {variables} = await this.request('variables', {variablesReference});
    return Object.fromEntries(variables.map((/** @type {any} */ any) => [any.name, any]));
  }

  /** @param {{id: number}} frame */
  async locals(frame) {
    const {scopes} = await this.request('scopes', {frameId: frame.id});
    return this.variables(scopes[0].variablesReference);
  }
}

test('stop in main and in a kernel, read, switch thread, step and finish', async (context) => {
  const editor = new Editor(context, [process.execPath, kAdapter]);
  await editor.request('initialize', {adapterID: 'gdb', linesStartAt1: true, pathFormat: 'path'});
  await editor.request('launch', {gdb: kCudaGdb, program: kProgram});
  await editor.event('initialized');
  await editor.request('setFunctionBreakpoints', {breakpoints: [{name: 'main'}]});
  const {breakpoints} = await editor.request(
      'setBreakpoints',
      {source: {path: kSource}, breakpoints: [{line: line('call'), condition: 'i == 133'}]});
  assert.deepEqual([breakpoints[0].verified, breakpoints[0].line], [true, line('call')]);

  let [frame] = await editor.go('configurationDone');
  assert.deepEqual([frame.name, frame.line], ['main', line('main')]);
  assert.equal((await editor.locals(frame)).argc.value, '1');

  const frames = await editor.go('continue');
  [frame] = frames;
  assert.deepEqual([frame.name, frame.source.path, frame.line], ['mirror', kSource, line('call')]);
  const locals = await editor.locals(frame);
  assert.equal(locals.i.value, '133');
  assert.equal((await editor.variables(locals.pair.variablesReference)).second.value, '66.5');
  assert.equal(
      (await editor.locals(frames.find((/** @type {any} */ any) => any.name === 'main')))
          .scale.value,
      '10');

  await editor.request(
      'evaluate', {expression: '>cuda thread 7', context: 'repl', frameId: frame.id});
  assert.equal((await editor.locals(frame)).i.value, '135');

  [frame] = await editor.go('stepIn');
  assert.deepEqual([frame.name, (await editor.locals(frame)).n.value], ['square', '135']);
  [frame] = await editor.go('next');
  assert.equal((await editor.locals(frame)).product.value, `${135 * 135}`);
  [frame] = await editor.go('stepOut');
  assert.deepEqual([frame.name, frame.line], ['mirror', line('call')]);

  await editor.request('setBreakpoints', {source: {path: kSource}, breakpoints: []});
  await editor.request('continue', {threadId: 1});
  await editor.event('terminated');
  assert.ok(editor.messages.some((any) => any.body?.output?.includes(`sum ${kSum},`)));
  await editor.request('disconnect');
});
