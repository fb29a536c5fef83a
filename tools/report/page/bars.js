// Tables that hold a percentage in their last column.
import {seriesColour} from './charts.js';
import {formatted, html} from './dom.js';
import {panel} from './tables.js';

/**
 * @param {Table} table
 * @param {(row: Cell[], index: number) => number} colourOf
 * @param {(row: Cell[]) => string} detailOf
 */
function bars(table, colourOf, detailOf = () => '') {
  const rows = table.rows.flatMap((row, index) => {
    const share = Number(row.at(-1));
    const fill = html('i');
    fill.style.width = `${Math.min(share, 100)}%`;
    fill.style.background = seriesColour(colourOf(row, index));
    return [
      html('span', {}, formatted(row[0]), html('small', {}, detailOf(row))),
      html('span', {class: 'track'}, fill),
      html('span', {class: 'number'}, `${share.toFixed(share > 0 && share < 10 ? 1 : 0)}%`),
    ];
  });
  return panel(table, html('div', {class: 'bars'}, ...rows));
}

/** @param {Table} table */
export function occupancyBars(table) {
  const limits = table.rows.filter((row) => row[0] !== 'Achieved');
  const least = Math.min(...limits.map((row) => Number(row[1])));
  return bars(
      table,
      (row) => row[0] === 'Achieved'               ? 0 :
          row[1] === least && Number(row[2]) < 100 ? 1 :
                                                     8,
      (row) => ` ${formatted(row[1])} ${row[1] === 1 ? 'block' : 'blocks'}`);
}

/**
 * The colours are those of the time plot.
 * @param {Table} table
 */
export function stallBars(table) {
  return bars(table, (_, index) => index);
}

/** @param {Table} table */
export function utilisationBars(table) {
  const most = Math.max(...table.rows.map((row) => Number(row[1])));
  return bars(table, (row) => row[1] === most ? 1 : 0);
}
