// Each rule of docs/report.md, on counters made for it.
import assert from 'node:assert/strict';
import {test} from 'node:test';

import {cellOf, reportOn} from './command.js';
import {gzipped, oneLaunch} from './profiles.js';

const kScattered = {
  'global.accesses': 0.06,
  'global.sectors': 1.8,
  'global.ideal_sectors': 0.225
};
const kWastedByLoad = {
  global_sectors: {load: 800},
  global_ideal_sectors: {load: 100}
};
const kFewWarps = {
  'sm.warp_cycles': 16
};

/** @type {[string, string, number | undefined, object][]} The case, its limiter and its line. */
const kCases = [
  [
    'full DRAM', 'DRAM bandwidth', 1,
    {rates: {'dram.read_bytes': 56}, costs: {l2_miss_sectors: {load: 9}}}
  ],
  ['half-full DRAM', 'Memory latency', 1, {rates: {'dram.read_bytes': 32}}],
  ['full L2', 'L2 bandwidth', 1, {rates: {'l2.read_hits': 3.5}, costs: {transactions: {load: 9}}}],
  [
    'full link', 'Host-link bandwidth', 1,
    {rates: {'sysmem.read_bytes': 7}, costs: {l2_miss_sectors: {load: 9}}}
  ],
  [
    'one full channel', 'One memory channel', undefined,
    {rates: {'dram.read_bytes': 15}, sample: {channels: {'dram.read_bytes': [0, 75000]}}}
  ],
  [
    'scattered loads that fill DRAM', 'Uncoalesced access', 1,
    {rates: {...kScattered, 'dram.read_bytes': 56}, costs: kWastedByLoad}
  ],
  [
    'scattered loads whose bytes are all used later', 'DRAM bandwidth', undefined,
    {rates: {'global.sectors': 3.6, 'global.ideal_sectors': 1.8, 'dram.read_bytes': 56}}
  ],
  [
    'conflicts', 'Bank conflicts', 2, {
      rates: {'shared.conflicts': 1.5, 'shared.accesses': 0.1, 'sm.memory_unit_cycles': 1.7},
      costs: {shared_conflicts: {shared: 9}}
    }
  ],
  [
    'conflicts behind full DRAM', 'DRAM bandwidth', undefined,
    {rates: {'shared.conflicts': 0.8, 'sm.memory_unit_cycles': 1, 'dram.read_bytes': 56}}
  ],
  [
    'idle lanes', 'Divergence', 3, {
      rates: {
        'sm.issued': 6,
        'sm.stall_memory': 2,
        'sm.active_lanes': 48,
        'sm.divergent_branches': 0.1
      },
      costs: {lost_lanes: {branch: 9}}
    }
  ],
  [
    'blocks of 8 threads', 'Partly filled warps', undefined,
    {block: [8, 1, 1], rates: {'sm.active_lanes': 8, 'sm.divergent_branches': 0.001}}
  ],
  [
    'scattered atomics', 'Atomics', 5, {
      rates: {...kScattered, 'l2.atomic_sectors': 1.8},
      costs: {
        latency_cycles: {atomic: 9, load: 1},
        global_sectors: {atomic: 8},
        global_ideal_sectors: {atomic: 1}
      }
    }
  ],
  [
    'colliding shared atomics', 'Atomics', 5,
    {rates: {'shared.conflicts': 1.5}, costs: {shared_conflicts: {atomic: 9}}}
  ],
  [
    'a full unit', 'Compute: FP64 unit', 4,
    {rates: {'sm.fp64_cycles': 7}, costs: {issued: {multiply: 9}}}
  ],
  ['full schedulers', 'Issue rate', undefined, {rates: {'sm.issued': 7, 'sm.stall_memory': 1}}],
  [
    'a full load/store unit', 'Load/store unit', 2,
    {rates: {'sm.memory_unit_cycles': 1.8}, costs: {shared_cycles: {shared: 9}}}
  ],
  [
    'many registers', 'Low occupancy: registers', 1,
    {rates: kFewWarps, room: {blocks: 32, threads: 8, registers: 1}}
  ],
  [
    'much shared memory', 'Low occupancy: shared memory', 1,
    {rates: kFewWarps, room: {blocks: 32, threads: 8, registers: 8, shared_memory: 1}}
  ],
  [
    'small blocks', 'Low occupancy: block size', 1,
    {block: [32, 1, 1], room: {blocks: 16, threads: 64, registers: 64}}
  ],
  [
    'one block for each SM', 'Low occupancy: too few blocks', 1, {rates: kFewWarps, grid: [2, 1, 1]}
  ],
  [
    'one busy block', 'Low occupancy: too few blocks', 1,
    {rates: {'sm.busy_cycles': 1, 'sm.fp32_cycles': 4}, grid: [1, 1, 1]}
  ],
  [
    'few warps that fill DRAM', 'DRAM bandwidth', undefined,
    {rates: {'dram.read_bytes': 56}, grid: [2, 1, 1]}
  ],
  ['a long tail', 'Uneven blocks', 1, {rates: {'sm.busy_cycles': 0.8}}],
  [
    'waits at barriers', 'Barriers', 6,
    {costs: {cycles: {barrier: 6, load: 4}, waited: {barrier: 5}}}
  ],
  [
    'a chain', 'Dependent instructions', 4, {
      rates: {'sm.stall_memory': 1, 'sm.stall_dependency': 6},
      costs: {cycles: {multiply: 9}, waited: {}}
    }
  ],
  [
    'one thread', 'Low occupancy: too few blocks', 1,
    {grid: [1, 1, 1], block: [1, 1, 1], rates: {'sm.busy_cycles': 1}}
  ],
  ['next to no work', 'Launch cost', undefined, {cycles: 200}],
];

for (const [name, limiter, line, options] of kCases) {
  test(`${name}: ${limiter}`, () => {
    const {kernel, summary} = reportOn(gzipped(oneLaunch(options)));
    assert.equal(kernel.findings[0].title, limiter);
    assert.equal(kernel.findings[0].culprit?.location, line && `k.cu:${line}`);
    assert.ok(summary.includes(limiter), summary);
  });
}

test('use is judged after the launch, which is named when it dominates', () => {
  const {kernel} = reportOn(gzipped(oneLaunch({cycles: 500, rates: {'dram.read_bytes': 48}})));
  assert.equal(kernel.findings[0].title, 'DRAM bandwidth');
  assert.equal(cellOf(kernel, 'metrics', 'DRAM use', 'Value'), 75);
  assert.match(kernel.notes.join(), /launch itself dominates, with 67%/);
});

test('DRAM that is saturated for half of the time is the limiter', () => {
  const records = oneLaunch();
  const last = records.findLast((record) => record.type === 'sample');
  last.counters = {...last.counters, 'dram.read_bytes': 60 * (last.end - last.start)};
  assert.match(
      reportOn(gzipped(records)).summary, /DRAM bandwidth .*47% of the peak.*saturated for 50%/);
});

test('without -lineinfo the PTX line is named', () => {
  const {summary} = reportOn(gzipped(oneLaunch({}, {lineinfo: false})));
  assert.match(summary, /PTX line 10: ld\.global\.f32/);
});

test('the roofline counts flops, or else instructions', () => {
  const rates = {'dram.read_bytes': 16};
  const {kernel} = reportOn(gzipped(oneLaunch({rates: {...rates, 'sm.fp64_flops': 8}})));
  const cells = ['Work', 'Intensity', 'Achieved', 'Peak'].map(
      (name) => cellOf(kernel, 'roofline', 'DRAM', name));
  assert.deepEqual(cells, ['FP64 operations', 0.5, 8, 128]);
  const other = reportOn(gzipped(oneLaunch({rates}))).kernel;
  assert.equal(cellOf(other, 'roofline', 'DRAM', 'Work'), 'thread instructions');
  assert.equal(cellOf(other, 'roofline', 'DRAM', 'Intensity'), 2);
});
