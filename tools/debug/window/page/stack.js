// The current thread's frames.
/** @import {Frame, State} from './types' */
import {baseName, byId, dispatch, html, icon} from './dom.js';
import {command} from './link.js';
import {List} from './list.js';

/** @type {Frame[]} */
let frames = [];
let selected = 0;
let isOnDevice = false;

/** @param {number} index */
function row(index) {
  const frame = frames[index];
  const values = frame.arguments.map(({name, text}) => `${name}=${text}`).join(', ');
  return html(
      'div', {
        role: 'option',
        'aria-selected': index === selected,
        class: index > 0 ? 'caller' : '',
        title: `${frame.function} (${values}) at ${frame.file}:${frame.line}`
      },
      html('span', {class: 'mark'}, index === selected && icon('arrow')),
      html('span', {class: 'name'}, frame.function),
      frame.isInlined && html('span', {class: 'tag'}, 'inlined'),
      !isOnDevice && html('span', {class: 'tag'}, 'host'),
      html('span', {class: 'muted place'}, frame.file && `${baseName(frame.file)}:${frame.line}`));
}

function select() {
  if (isOnDevice) command('frame', {frame: list.cursor});
}

const list = new List(byId('stack'), {row, pressed: select});
list.element.addEventListener('keydown', (event) => dispatch(event, {Enter: select}));

/** @param {State} state */
export function updateStack(state) {
  if (state.state === 'running') return;
  frames = state.stack;
  isOnDevice = state.focus !== null;
  list.cursor = selected = state.focus?.frame ?? 0;
  list.show(frames.length);
  list.reveal(selected, 0.5);
}
