// The console on the SoC's firmware, whose PTX is in no file.
import {test} from 'node:test';

import {assertUndisturbed, kModes, prints} from './debugger.js';

for (const mode of kModes) {
  test(`${mode}: stop, inspect and continue`, () => {
    assertUndisturbed('soc', ['--gpu', 'orin', '--mode', mode, process.env.FIRMWARE], [
      ['tbreak saxpy'],
      ['run', /CUDA thread hit Temporary breakpoint 1, saxpy<<</],
      ['list 19,19', /^19\t +fma.rn.f32/],
      ['break saxpy.ptx:19 if $i == 33'],
      ['continue', /thread \(33,0,0\)/],
      ['print $xi == *(float*)$x', /= (1|true)\n/],
      ['print $i', prints(33)],
      ['info cuda devices', /sm_87/],
      ['continue', /PASS[^]*exited normally/],
    ]);
  });
}
