// Draws the table's rows and the headings of its groups.
/** @import {Column, Line, Tally, View} from './types' */
import {baseName, counted, html, icon} from './dom.js';
import {kColumns} from './view.js';

/** @type {Partial<Record<Column, string>>} What a group of empty cells is called. */
const kBlanks = {
  flag: 'no',
  current: 'no',
  frozen: 'no'
};

/** @param {Tally} tally */
export function frozenShare({threads, frozen, complete}) {
  return frozen === 0 ? 'none' : frozen === threads - complete ? 'all' : 'some';
}

/** @param {Tally} tally */
export function summary({threads, flagged, frozen}) {
  const parts = [counted(threads, 'thread')];
  if (flagged > 0) parts.push(`${flagged.toLocaleString('en-US')} flagged`);
  if (frozen > 0) parts.push(`${frozen.toLocaleString('en-US')} frozen`);
  return parts.join(', ');
}

/**
 * @param {Line} line
 * @param {Column} name
 * @returns {(Node | string | false)[]}
 */
function contents({cells, tally, isCurrent}, name) {
  const text = cells[name];
  switch (name) {
    case 'flag':
      return [icon('flag', text ? 'Flagged' : 'Not flagged')];
    case 'current':
      return [isCurrent && icon('arrow', 'Current')];
    case 'frozen':
      return [text && icon('snow', 'Frozen')];
    case 'count':
      return [tally.threads.toLocaleString('en-US')];
    case 'line': {
      const colon = text.lastIndexOf(':') + 1;
      return [
        html('span', {class: 'muted'}, baseName(text.slice(0, colon))),
        html('b', {}, text.slice(colon))
      ];
    }
    default:
      return [text];
  }
}

/**
 * @param {Line} line
 * @param {Column} name
 */
function cell(line, name) {
  const column = kColumns[name];
  const text = line.cells[name];
  return html(
      'div', {
        role: 'gridcell',
        'data-column': name,
        'data-value': text,
        class: column.icon  ? 'mark' :
            column.isNumber ? 'number' :
                              '',
        title: column.icon ? '' : text
      },
      ...contents(line, name));
}

/**
 * @param {Line} line
 * @param {Column} group
 */
function heading(line, group) {
  const {cells, tally} = line;
  const value = group === 'line' ? baseName(cells.line) : cells[group];
  return html(
      'div', {role: 'gridcell', class: 'group'}, icon(line.isCollapsed ? 'closed' : 'open'),
      html('b', {}, `${kColumns[group].title}: ${value || kBlanks[group] || 'none'}`),
      group === 'block' && html('span', {class: 'muted'}, `of kernel ${cells.kernel}`),
      html('span', {class: 'muted'}, summary(tally)), line.isCurrent && icon('arrow', 'Current'));
}

/**
 * @param {Line | undefined} line It may not have arrived yet.
 * @param {View} view
 */
export function rowFor(line, view) {
  if (!line) return html('div', {role: 'row', 'aria-busy': true});
  const isHeading = line.groupKey !== '';
  return html(
      'div', {
        role: 'row',
        'data-frozen': frozenShare(line.tally),
        'aria-current': line.isCurrent,
        ...isHeading &&
            {
              'aria-expanded': !line.isCollapsed
            }
      },
      ...isHeading && view.group ? [heading(line, view.group)] :
                                   view.shown.map((name) => cell(line, name)));
}
