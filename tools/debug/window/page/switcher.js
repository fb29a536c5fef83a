// The header: the current kernel, block and thread, which can also be typed.
/** @import {Kernel, State} from './types' */
import {byId, control, dispatch, html} from './dom.js';
import {command} from './link.js';

const [kernel, block, thread] = ['kernel', 'block', 'thread'].map(control);
/** @type {Kernel[]} */
let kernels = [];
let shown = '';
let reset = () => {};

function showSizes() {
  const chosen = kernels.find(({number}) => String(number) === kernel.value);
  byId('grid-size').textContent = chosen ? `of ${chosen.grid.join('×')}` : '';
  byId('block-size').textContent = chosen ? `of ${chosen.block.join('×')}` : '';
}

/** @param {State} state */
export function updateSwitcher(state) {
  const {focus} = state;
  // What is being typed outlasts other changes.
  const wanted = JSON.stringify([state.kernels, focus]);
  if (state.state === 'running' || wanted === shown) return;
  shown = wanted;
  kernels = state.kernels;
  kernel.replaceChildren(
      ...kernels.map(({number, name}) => html('option', {value: number}, `${number} ${name}`)));
  for (const field of [kernel, block, thread, control('go')]) field.disabled = kernels.length === 0;
  reset = () => {
    if (focus) kernel.value = String(focus.kernel);
    block.value = focus?.block ?? '';
    thread.value = focus?.thread ?? '';
    showSizes();
  };
  reset();
}

kernel.addEventListener('change', showSizes);
for (const field of [block, thread]) field.addEventListener('focus', () => field.select());
byId('switcher').addEventListener('keydown', (event) => dispatch(event, {Escape: reset}));
byId('switcher').addEventListener('submit', (event) => {
  event.preventDefault();
  const [typedBlock, typedThread] = [block, thread].map((field) => field.value.trim() || '0');
  command('go', {kernel: Number(kernel.value), block: typedBlock, thread: typedThread});
});
