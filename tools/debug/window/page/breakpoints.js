// The lines that have breakpoints, and a field for another.
/** @import {Mark, State} from './types' */
import {baseName, byId, control, dispatch, html, icon, within} from './dom.js';
import {command, complain} from './link.js';
import {List} from './list.js';

/** @type {Mark[]} */
let marks = [];

/** @param {number} index */
function row(index) {
  const {file, line, enabled} = marks[index];
  return html(
      'div', {role: 'option', title: `${file}:${line}`},
      html('span', {class: 'mark'}, icon(enabled ? 'dot' : 'ring')),
      html('span', {class: 'name'}, `${baseName(file)}:${line}`),
      html('span', {class: 'mark place delete', title: 'Delete (Del)'}, icon('cross', 'Delete')));
}

function remove() {
  if (marks.length > 0) command('breakpoint', marks[list.cursor]);
}

const list = new List(
    byId('breakpoints'),
    {row, pressed: (_, event) => event.button === 0 && within(event, '.delete') && remove()});
list.element.addEventListener('keydown', (event) => dispatch(event, {Delete: remove}));

/** @param {State} state */
export function updateBreakpoints(state) {
  marks = [...new Map(state.marks.map((mark) => [`${mark.file}:${mark.line}`, mark])).values()];
  list.show(marks.length);
}

byId('new-breakpoint').addEventListener('submit', async (event) => {
  event.preventDefault();
  const field = control('break-at');
  const [, file, line] = field.value.match(/^\s*(.*\S)\s*:\s*([1-9]\d*)\s*$/) ?? [];
  if (!file) return complain('Type a file and a line, as in kernel.cu:12.');
  const exists =
      marks.some((mark) => mark.line === Number(line) && `/${mark.file}`.endsWith(`/${file}`));
  if (exists || await command('breakpoint', {file, line: Number(line)})) field.value = '';
});
