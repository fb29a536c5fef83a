// What the mouse, the keys, the buttons and the menu do to the table.
/** @import {MenuItem, Span} from './types' */
import {byId, control, dispatch, within} from './dom.js';
import {frozenShare} from './lines.js';
import {command} from './link.js';
import {openMenu} from './menu.js';
import {Table} from './table.js';
import {kColumns} from './view.js';

export const table = new Table({pressed, moved});
const {choices, selection, list} = table;

/** @returns {Span[]} */
function atCursor() {
  return [[list.cursor, list.cursor + 1]];
}

function chosen() {
  return table.reference(selection.size > 0 ? selection.spans : atCursor());
}

/**
 * @param {'flag' | 'freeze' | 'switch'} what
 * @param {object} lines
 */
async function act(what, lines, on = true) {
  table.keepsSelection = true;
  if (!await command(what, {...lines, on})) table.keepsSelection = false;
}

function toggleFlag() {
  const tally = table.line(list.cursor)?.tally;
  if (tally) act('flag', chosen(), tally.flagged < tally.threads);
}

function toggleFreeze() {
  const tally = table.line(list.cursor)?.tally;
  if (tally) act('freeze', chosen(), frozenShare(tally) !== 'all');
}

/** @param {boolean} collapsed */
function fold(collapsed) {
  const line = table.line(list.cursor);
  if (line?.groupKey && line.isCollapsed !== collapsed) choices.toggleGroup(line.groupKey);
}

function enter() {
  const line = table.line(list.cursor);
  if (line?.groupKey)
    fold(!line.isCollapsed);
  else if (line)
    act('switch', table.reference(atCursor()));
}

function toggleFilter() {
  choices.change({onlyFlagged: !choices.rest.onlyFlagged});
}

/** @param {() => void} change */
function select(change) {
  change();
  table.markSelection();
}

/**
 * @param {number} index
 * @param {MouseEvent} event
 */
function pressed(index, event) {
  const mark = within(event, '.mark')?.dataset.column;
  const toggle = mark === 'flag' ? toggleFlag : mark === 'frozen' ? toggleFreeze : null;
  if (event.button !== 0 || toggle) {
    if (!selection.has(index)) selection.only(index);
    if (event.button === 0) toggle?.();
  } else if (event.shiftKey) {
    selection.extendTo(index);
  } else if (event.ctrlKey || event.metaKey) {
    selection.toggle(index);
  } else {
    selection.only(index);
    if (event.detail === 2 || within(event, '.open, .closed')) enter();
  }
  table.markSelection();
}

/** @param {KeyboardEvent} event */
function moved(event) {
  if (event.shiftKey)
    selection.extendTo(list.cursor);
  else if (!event.ctrlKey && !event.metaKey)
    selection.only(list.cursor);
}

/**
 * The rows are those of now, so a stop that comes while the menu is open redirects nothing.
 * @returns {(MenuItem | null)[]}
 */
function menuItems() {
  const lines = chosen();
  const row = table.reference(atCursor());
  const disabled = !table.isStopped || list.size === 0;
  /** @type {(label: string, collapsed: boolean) => MenuItem} */
  const foldAll = (label, collapsed) => ({
    label,
    disabled: !choices.rest.group,
    action: () => choices.change({collapsed, toggled: []})
  });
  return [
    {label: 'Switch to thread', keys: 'Enter', disabled, action: () => act('switch', row)},
    null,
    {label: 'Flag', keys: 'F', disabled, action: () => act('flag', lines)},
    {label: 'Unflag', keys: 'F', disabled, action: () => act('flag', lines, false)},
    {label: 'Show only flagged', checked: choices.rest.onlyFlagged, action: toggleFilter},
    null,
    {label: 'Freeze', keys: 'Z', disabled, action: () => act('freeze', lines)},
    {label: 'Thaw', keys: 'Z', disabled, action: () => act('freeze', lines, false)},
    null,
    {label: 'Columns', items: choices.columnItems()},
    {label: 'Group by', items: choices.groupItems()},
    foldAll('Collapse groups', true),
    foldAll('Expand groups', false),
  ];
}

/**
 * @param {(MenuItem | null)[]} items
 * @param {Element} element
 */
function openMenuUnder(items, element) {
  const {left, bottom} = element.getBoundingClientRect();
  openMenu(items, left, bottom);
}

list.element.addEventListener('contextmenu', (event) => {
  event.preventDefault();
  openMenu(menuItems(), event.clientX, event.clientY);
});
list.element.addEventListener('keydown', (event) => {
  const menu = () => openMenuUnder(
      menuItems(),
      within(event, '[role=columnheader]') ?? list.element.querySelector('.cursor') ??
          byId('columns'));
  dispatch(event, {ContextMenu: menu, 'Shift+F10': menu});
  if (event.target !== list.element) return;
  const toggleRow = () => select(() => selection.toggle(list.cursor));
  dispatch(event, {
    Enter: enter,
    F: toggleFlag,
    Z: toggleFreeze,
    C: () => table.revealCurrent(),
    ArrowLeft: () => fold(true),
    ArrowRight: () => fold(false),
    ' ': toggleRow,
    'Ctrl+ ': toggleRow,
    'Ctrl+A': () => select(() => selection.spans = [[0, list.size]]),
    Escape: () => select(() => selection.clear(list.cursor)),
  });
});

byId('only-flagged').addEventListener('click', toggleFilter);
byId('freeze').addEventListener('click', () => act('freeze', chosen()));
byId('thaw').addEventListener('click', () => act('freeze', chosen(), false));
byId('reveal').addEventListener('click', () => table.revealCurrent());
byId('columns').addEventListener(
    'click', () => openMenuUnder(choices.columnItems(), byId('columns')));
byId('group').addEventListener('click', () => openMenuUnder(choices.groupItems(), byId('group')));
table.addEventListener('shown', () => {
  const {group, onlyFlagged} = table.view;
  byId('only-flagged').setAttribute('aria-pressed', String(onlyFlagged));
  byId('group-name').textContent = group ? kColumns[group].title : 'None';
  control('freeze').disabled = control('thaw').disabled = list.size === 0;
  control('reveal').disabled = table.held.current === null;
});
