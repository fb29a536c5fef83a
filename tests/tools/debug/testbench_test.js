// The console on a testbench, which has no host code; its options, scripts and terminal.
import assert from 'node:assert/strict';
import {cpSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';

import {assertUndisturbed, converse, Dialogue, folder, heddle, kEnvironment, kHeddle, kModes, lineWith, prints, read, shows, write} from './debugger.js';

cpSync(join(process.env.EXAMPLES, 'testbenches'), join(folder, `it's here`), {recursive: true});
const kBench = join(folder, `it's here/saxpy.toml`);
const kProduct = lineWith(join(folder, `it's here/saxpy.ptx`), 'fma');
const kBreak = `break saxpy.ptx:${kProduct} if $i == 300`;
const kWithoutGdb = {
  env: {...kEnvironment, PATH: folder}
};

for (const mode of kModes) {
  test(`${mode}: stop, inspect and continue`, () => {
    assertUndisturbed('run', ['--mode', mode, kBench], [
      [kBreak],
      [
        'run', /block \(1,0,0\), thread \(44,0,0\)/,
        /Breakpoint 1, saxpy<<<\(4,1,1\),\(256,1,1\)>>> \(n=1000, a=2,/, shows(kProduct)
      ],
      ['print $xi', prints(300)],
      ['info registers i', /^i +0x12c +300\n$/],
      ['x/2fw $x', /\t300\t301\n/],
      ['info cuda sms', /^\* +\d+ 0x0*f[ef]$/m],
      ['continue', /PASS[^]*exited normally/],
    ]);
  });
}

for (const options of [{}, kWithoutGdb]) {
  test(`steps and assignments ${options.env ? 'without' : 'with'} GDB on PATH`, () => {
    converse(
        [kBench],
        [
          ['set pagination off', ''],
          ['start', /kernel entry/],
          ['cuda block 3 thread 1', /block \(3,0,0\), thread \(1,0,0\)/],
          [`advance ${kProduct}`, shows(kProduct)],
          ['next', shows(kProduct + 1)],
          ['print $yi', `$1 = ${2 * 769 + 1}`],
          ['set $mine = $1 + 1', ''],
          ['set var $yi = $mine', ''],
          ['thread 1', /Switching to thread 1/],
          ['next', /no host code/],
          ['continue', /y\[769\] is 1540[^]*exited with code 01/],
          ['nonsense', /Undefined command: "nonsense"/],
        ],
        options);
  });
}

test('a script may have CRLF and a byte-order mark, and its first error ends it', () => {
  write(
      'good',
      `\uFEFF# A comment\r\n${kBreak}\r\n\r\nrun\r\ndefine both\r\nprint $arg0 + $arg1\r\nend\r\n` +
          'set $n = 0\r\nwhile $n < 2\r\nboth $i $n\r\nset $n = $n + 1\r\nend\r\n');
  const good = heddle(['debug', '-batch', '-x', 'good', kBench]);
  assert.match(good.text, /\$1 = 300\n\$2 = 301\n$/);
  assert.equal(good.status, 0);

  const bad =
      heddle(['debug', kBench, '-batch', '-x', write('bad', 'echo one\\n\nstep\necho two\n')]);
  assert.equal(
      bad.text, 'one\nbad:2: Error in sourced command file:\nThe program is not being run.\n');
  assert.equal(bad.status, 1);
  assert.equal(heddle(['debug', '-batch', '-ex', 'quit 7']).status, 7);
});

test('commands may be piped, and an empty line repeats', () => {
  const {status, text} = heddle(['debug', '-q', kBench], {input: `${kBreak}\nr\nsi\n\n`});
  assert.match(text, new RegExp(`\\t${kProduct + 2}\\t +ret;`));
  assert.equal(status, 0);
});

test('bad options and files are refused by name', () => {
  for (const [words, cause] of /** @type {[string[], RegExp][]} */ ([
         [['--gup', 'a100', kBench], /did you mean '--gpu'/],
         [['--gpu', 'a1000', kBench], /a1000/],
         [['-ex'], /-ex needs a value/],
         [['--interpreter=tui'], /tui/],
         [['--window=70000'], /70000/],
         [['absent.toml'], /absent.toml: No such file/],
         [[write('notes.txt', 'notes')], /is not a program/],
       ])) {
    const {status, text} = heddle(['debug', ...words]);
    assert.match(text, cause);
    assert.equal(status, 2);
  }
});

test('a terminal has completion, Ctrl-C, and a history that lasts', async (context) => {
  const command = ['script', '-qec', 'exec "$HEDDLE" debug -q', '/dev/null'];
  const environment = {...kEnvironment, HEDDLE: kHeddle, SHELL: '/bin/sh', TERM: 'xterm'};
  const first = new Dialogue(context, command, environment);
  await first.expect(/\(cuda-gdb\) /);
  first.child.stdin.write('rubbish');
  await first.expect(/rubbish/);
  first.child.stdin.write('\x03');
  await first.expect(/Quit[^]*\(cuda-gdb\) /);
  first.send('info cu\tker\t');
  await first.expect(/No CUDA kernels[^]*\(cuda-gdb\) /);
  first.child.stdin.write('\x04');
  assert.equal(await first.status, 0);
  assert.match(read('state/heddle/debug_history'), /kernels/);

  const second = new Dialogue(context, command, environment);
  await second.expect(/\(cuda-gdb\) /);
  second.send('\x1b[A');
  await second.expect(/No CUDA kernels/);
});
