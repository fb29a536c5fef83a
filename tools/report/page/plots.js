// The time plots.
import {axis, chart, seriesColour} from './charts.js';
import {html} from './dom.js';
import {panel} from './tables.js';

const kStacked = ['Issue slots', 'L2 reads and writes', 'DRAM use'];

/**
 * Each point holds from its start to its end, so the last one is given again at its end.
 * @param {Table} table
 * @param {number} column
 */
function steps(table, column) {
  const point = (/** @type {Cell[]} */ row, /** @type {number} */ edge) =>
      ({x: Number(row[edge]), y: Number(row[column] ?? NaN)});
  return table.rows.flatMap(
      (row, i, rows) => (rows[i + 1]?.[column] ?? null) === null ? [point(row, 0), point(row, 1)] :
                                                                   [point(row, 0)]);
}

/**
 * @param {Table} table
 * @param {string} name
 */
function timePlot(table, name) {
  const stacked = kStacked.includes(name);
  const columns = table.columns.flatMap((column, i) => column.plot === name ? [i] : []);
  const unit = table.columns[columns[0]].unit;
  const datasets =
      columns
          .map((column, index) => ({
                 label: table.columns[column].name,
                 data: steps(table, column),
                 stepped: true,
                 pointRadius: 0,
                 borderWidth: stacked ? 0 : 1.5,
                 borderColor: seriesColour(index),
                 backgroundColor: seriesColour(index),
                 fill: stacked && 'origin',
               }))
          .filter(
              (set) => set.data.some((point) => name === 'Hit rates' ? point.y >= 0 : point.y > 0));
  if (datasets.length === 0) return null;
  return html('figure', {}, html('figcaption', {}, name), chart(name, {
                type: 'line',
                data: {datasets},
                options: {
                  interaction: {mode: 'nearest', axis: 'x', intersect: false},
                  scales: {
                    x: {type: 'linear', bounds: 'data', ...axis('cycles')},
                    y: {stacked, min: 0, max: unit === '%' ? 100 : undefined, ...axis(unit)},
                  },
                },
              }));
}

/** @param {Table} table */
export function timePlots(table) {
  const names = new Set(table.columns.map((column) => column.plot).filter(Boolean));
  return panel(
      table, html('div', {class: 'plots'}, ...[...names].map((name) => timePlot(table, name))));
}
