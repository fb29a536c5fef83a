// Small profiles, written by docs/profile-format.md.
import {gzipSync} from 'node:zlib';

// In one cycle, this GPU has 8 issue slots, 64 bytes of DRAM, 4 sectors of L2 and 8 bytes of link.
const kConfig = `schema = 1
name = "Small"
sm = {count = 2, clock = "1 GHz"}
l2 = {slices = 4, clock = "1 GHz", size = "1 MiB"}
memory = {channels = 4, bandwidth = "64 GB/s"}
sysmem.bandwidth = "8 GB/s"
launch.latency = "1000 cycles"
`;

export const kLaunchCycles = 1000;
export const kWorkingCycles = 10000;

// Rows 0 to 5 of the code are lines 1 to 6 of the source, and lines 10 to 15 of the PTX.
export const kRows = {
  load: 0,
  shared: 1,
  branch: 2,
  multiply: 3,
  atomic: 4,
  barrier: 5
};
const kSource = [
  '  x = in[i];', '  y = tile[j];', '  if (x > 0)', '    y *= x;', '  atomicAdd(sum, y);',
  '  __syncthreads();'
];
const kPtx = [
  'ld.global.f32 %f1, [%rd1];', 'ld.shared.f32 %f2, [%r1];', '@%p1 bra $L1;',
  'mul.f32 %f2, %f2, %f1;', '@%p2 red.global.add.f32 [%rd2], %f2;', 'bar.sync 0;'
];

/** The records that come before the launches. */
export function preamble(
    {config = kConfig, path = 'src/k.cu', text = kSource.join('\n'), lineinfo = true} = {}) {
  return [
    {type: 'run', schema: 1, interval: 1000, config},
    {type: 'source', id: 1, path, text},
    {
      type: 'code',
      id: 1,
      name: 'k',
      rows: kPtx.map((ptx, i) => [10 + i, ptx, lineinfo ? 1 : 0, lineinfo ? i + 1 : 0])
    },
  ];
}

/**
 * The records of a launch that, unless told otherwise, fills both SMs and waits for its loads.
 * @param {object} options `rates` are counters for each working cycle; `costs` has, for each cost,
 *     its value by the name of a row; the rest goes into the `launch` record.
 */
export function launch(
    {rates = {}, costs = {}, sample = {}, cycles = kWorkingCycles, samples = 2, ...fields} = {}) {
  const head = {
    type: 'launch',
    launch: 1,
    name: '_Z1kPf',
    mode: 'at',
    grid: [64, 1, 1],
    block: [256, 1, 1],
    start_cycle: 0,
    code: 1,
    registers: 16,
    shared_bytes: 0,
    room: {blocks: 32, threads: 8, registers: 16},
    ...fields,
  };
  const allRates = {
    'sm.issued': 1,
    'sm.active_lanes': 32 * (rates['sm.issued'] ?? 1),
    'sm.warp_instructions': 1,
    'sm.thread_instructions': 32,
    'sm.stall_memory': 7,
    'sm.busy_cycles': 2,
    'sm.block_cycles': 16,
    'sm.warp_cycles': 128,
    ...rates,
  };
  const length = cycles / samples;
  const counters = Object.fromEntries(
      Object.entries(allRates).map(([name, rate]) => [name, Math.round(rate * length)]));
  const begin = head.start_cycle + kLaunchCycles;
  const allCosts =
      Object.entries({cycles: {load: 900, multiply: 100}, waited: {load: 800}, ...costs});
  return [
    head,
    {type: 'sample', start: head.start_cycle, end: begin, counters: {'sm.idle': 8 * kLaunchCycles}},
    ...Array.from({length: samples}, (_, i) => ({
                                       type: 'sample',
                                       start: begin + i * length,
                                       end: begin + (i + 1) * length,
                                       counters,
                                       ...sample
                                     })),
    {
      type: 'lines',
      launch: head.launch,
      rows: Object.values(kRows),
      ...Object.fromEntries(allCosts.map(
          ([cost, byRow]) => [cost, Object.keys(kRows).map((row) => byRow[row] ?? 0)])),
    },
    {
      type: 'kernel',
      launch: head.launch,
      completed: true,
      cycles: kLaunchCycles + cycles,
      warp_instructions: cycles,
      thread_instructions: 32 * cycles
    },
  ];
}

/** Options for a launch that has something for each part of the page. */
export const kRichLaunch = {
  rates: {
    'dram.read_bytes': 40,
    'dram.write_bytes': 16,
    'l2.read_hits': 0.25,
    'l2.read_misses': 1.25,
    'l2.write_sectors': 0.5,
    'l2.write_misses': 0.5,
    'l1.read_hits': 0.5,
    'l1.read_misses': 1.5,
    'sm.fp32_flops': 28,
    'memory.transactions': 0.002,
    'memory.latency_cycles': 0.8,
  },
  costs: {
    l2_miss_sectors: {load: 100},
    issued: {load: 10, multiply: 10},
    active_lanes: {load: 320, multiply: 80}
  },
  sample: {
    sms: {'sm.issued': [4000, 1000]},
    channels: {'dram.read_bytes': [50000, 50000, 50000, 50000], 'l2.read_misses': [1, 2, 3, 4]},
    latency: {
      all: [10, 4000, 600, 9, 8, 2],
      stages: {l2: [10, 1000, 100, 7, 10], memory: [10, 3000, 500, 9, 10]},
      sms: [[1, 10, 4000, 600, 9, 8, 2]],
      channels: [[3, 10, 4000, 600, 9, 8, 2]],
      banks: [[3, 5, 10, 4000, 600, 9, 8, 2]],
    },
  },
};

/** All records of a run with one launch. */
export function oneLaunch(options = {}, preambleOptions = {}) {
  return [...preamble(preambleOptions), ...launch(options), {type: 'end'}];
}

/** @param {object[]} records */
export function plain(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

/** @param {object[]} records */
export function gzipped(records) {
  return Buffer.concat(records.map((record) => gzipSync(plain([record]))));
}

export const kStatistics = `{"schema": 1, "kernels": [
  {"name":"a","grid":[4,1,1],"block":[256,1,1],"completed":true,"mode":"lt","cycles":5244,"warp_instructions":544,"thread_instructions":16168},
  {"name":"b","grid":[2,2,1],"block":[32,1,1],"completed":false,"mode":"at","cycles":9000,"warp_instructions":9,"thread_instructions":99,"counters":{"sm.issued":10,"sm.stall_memory":30,"l2.read_hits":3,"l2.read_misses":1}}
]}
`;
