// The console on a SystemC platform that has a debugger's core of its own.
import {test} from 'node:test';

import {converse, prints} from './debugger.js';

test('stop in sc_main, and then in a kernel', () => {
  converse([process.env.PLATFORM], [
    ['break sc_main'],
    ['run', /Breakpoint 1, .*sc_main/],
    ['set cuda break_on_launch application'],
    ['continue', /CUDA thread hit application kernel entry/],
    ['cuda thread 5'],
    ['print threadIdx.x', prints(5)],
    ['set cuda break_on_launch none'],
    ['continue', /PASS[^]*exited normally/],
  ]);
});
