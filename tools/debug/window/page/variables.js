// The selected frame's variables or registers, as a tree.
/** @import {State, Value} from './types' */
import {byId, counted, dispatch, html, icon} from './dom.js';
import {ask, messageOf} from './link.js';
import {List} from './list.js';

const kStretch = 100;  // Children that are shown at a time.

/**
 * With `isMore`, it stands for the children of `value` that are not shown yet.
 * @typedef {{value: Value, path: string, depth: number, isMore?: boolean}} Item
 */

/** @type {Item[]} */
let items = [];
/** @type {Map<string, number>} How many children are shown, by path. It outlasts a stop. */
const expanded = new Map();
/** @type {Map<string, string>} The texts at the place before, by path. */
let earlier = new Map();
let place = '';
let wantsRegisters = false;
/** @type {State | null} */
let state = null;
let lastLoad = Promise.resolve();

/** @param {number} index */
function row(index) {
  const {value, path, depth, isMore} = items[index];
  const isOpen = expanded.has(path);
  const isParent = value.children > 0 && !isMore;
  const hasChanged = (earlier.get(path) ?? value.text) !== value.text;
  const rest = value.children - (expanded.get(path) ?? 0);
  const name = html(
      'span', {class: isMore ? 'name muted' : 'name'},
      html('span', {class: 'mark'}, isParent && icon(isOpen ? 'open' : 'closed')),
      isMore ? `${counted(rest, 'more element')}…` : value.name);
  name.style.paddingLeft = `${depth * 12}px`;
  return html(
      'div', {
        role: 'treeitem',
        'aria-level': depth + 1,
        ...isParent &&
            {
              'aria-expanded': isOpen
            }
      },
      name, ...isMore ? [] : [
        html(
            'span', {class: hasChanged ? 'value changed' : 'value', title: value.text}, value.text),
        html('span', {class: 'muted', title: value.type}, value.type)
      ]);
}

/**
 * @param {Value[]} values
 * @param {string} parent
 * @param {number} depth
 * @returns {Promise<Item[]>}
 */
async function unfolded(values, parent, depth) {
  const result = [];
  for (const value of values) {
    const path = `${parent}\n${value.name}`;
    result.push({value, path, depth});
    const shown = Math.min(expanded.get(path) ?? 0, value.children);
    for (let first = 0; first < shown; first += kStretch) {
      const count = Math.min(kStretch, shown - first);
      const children = await ask('children', {expression: value.expression, first, count})
                           .catch((problem) => [{
                                    name: '',
                                    expression: '',
                                    type: '',
                                    text: `<${messageOf(problem)}>`,
                                    children: 0
                                  }]);
      result.push(...await unfolded(children, path, depth + 1));
    }
    if (shown > 0 && shown < value.children)
      result.push({value, path, depth: depth + 1, isMore: true});
  }
  return result;
}

async function load() {
  const focus = state?.focus;
  const frame = focus && state?.stack[focus.frame];
  const lacksVariables = Boolean(frame && !frame.hasVariables);
  const what = wantsRegisters || lacksVariables ? 'registers' : 'variables';
  let note = '';
  if (lacksVariables) note = state?.kernels.find((k) => k.number === focus?.kernel)?.lacking ?? '';
  if (state?.state === 'stopped' && !focus) note = 'The console shows the host\'s variables.';
  /** @type {Item[]} */
  let loaded = [];
  try {
    if (frame) loaded = await unfolded(await ask(what), `${what} ${frame.function}`, 0);
  } catch (problem) {
    note = messageOf(problem);
  }
  const now = JSON.stringify([focus, frame?.ptxLine]);
  if (now !== place) earlier = new Map(items.map(({path, value}) => [path, value.text]));
  place = now;
  if (loaded[0]?.path !== items[0]?.path) list.first = list.cursor = 0;
  items = loaded;
  byId('lacking').textContent = note;
  byId('show-variables').setAttribute('aria-pressed', String(what === 'variables'));
  byId('show-registers').setAttribute('aria-pressed', String(what === 'registers'));
  list.show(items.length);
}

function reload() {
  return lastLoad = lastLoad.then(load);
}

/** @param {boolean} [open] The opposite of now, unless given. */
async function fold(open) {
  const item = items[list.cursor];
  if (!item || item.value.children === 0 || state?.state !== 'stopped') return;
  const shown = expanded.get(item.path) ?? 0;
  if (open ?? (item.isMore || shown === 0))
    expanded.set(item.path, item.isMore ? shown + kStretch : shown || kStretch);
  else
    expanded.delete(item.path);
  const {cursor, size} = list;
  await reload();
  if (list.size > size) list.reveal(cursor + Math.min(list.size - size, list.page - 1), 1);
}

const list =
    new List(byId('variables'), {row, pressed: (_, event) => event.button === 0 && fold()});
list.element.addEventListener(
    'keydown',
    (event) =>
        dispatch(event, {Enter: fold, ArrowRight: () => fold(true), ArrowLeft: () => fold(false)}));
for (const what of ['variables', 'registers']) {
  byId(`show-${what}`).addEventListener('click', () => {
    wantsRegisters = what === 'registers';
    reload();
  });
}

/** @param {State} next */
export async function updateVariables(next) {
  state = next;
  if (next.state !== 'running') await reload();
}
