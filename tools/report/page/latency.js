// The mean latency of each stage, SM, channel or bank, beside the histogram of one of them.
import {axis, chart, refill, seriesColour} from './charts.js';
import {chooser, formatted, html} from './dom.js';
import {panel} from './tables.js';

const kFirstBucket = 4;

/**
 * @param {Table} table
 * @param {Cell[]} row
 */
function histogram(table, row) {
  const [, count, mean, maximum] = row.map(formatted);
  const first = Math.min(...table.rows.map((any) => any.findIndex((n, i) => i >= kFirstBucket && n))
                             .filter((i) => i > 0));
  return [
    chart('Latency histogram', {
      type: 'bar',
      data: {
        labels: table.columns.slice(first).map((column) => column.name),
        datasets: [{
          label: 'Transactions',
          data: row.slice(first).map(Number),
          backgroundColor: seriesColour(1),
          maxBarThickness: 80
        }],
      },
      options: {
        plugins: {legend: {display: false}},
        scales: {
          x: {title: {display: true, text: 'cycles'}, grid: {display: false}},
          y: axis('transactions')
        },
      },
    }),
    html(
        'p', {class: 'note'},
        `${count} transactions, with a mean of ${mean} cycles and a maximum of ${maximum}.`),
  ];
}

/** @param {Table} table */
function latencyPanel(table) {
  const names = table.rows.map((row) => String(row[0]));
  const detail = html('div');
  const show = (/** @type {number} */ index) => {
    choice.selectedIndex = index;
    refill(detail, ...histogram(table, table.rows[index]));
  };
  const choice = chooser('Histogram of', names, show);
  const means = chart('Mean latency', {
    type: 'bar',
    data: {
      labels: names,
      datasets: [{
        label: 'Mean',
        data: table.rows.map((row) => Number(row[2])),
        backgroundColor: seriesColour(0),
        maxBarThickness: 80
      }],
    },
    options: {
      interaction: {mode: 'index', intersect: false},
      onClick: (_, [bar]) => bar && show(bar.index),
      plugins: {legend: {display: false}},
      scales: {
        x: {grid: {display: false}, ticks: {maxRotation: names.length > 10 ? 0 : 50}},
        y: axis('cycles')
      },
    },
  });
  show(0);
  return panel(
      table,
      html(
          'div', {class: 'columns'},
          html('figure', {}, html('figcaption', {}, 'Mean; click a bar for its histogram'), means),
          html('figure', {}, html('figcaption', {}, 'Histogram of ', choice), detail)));
}

/** @param {Table[]} tables */
export function latencyView(tables) {
  const body = html('div');
  const show = (/** @type {number} */ index) => {
    refill(body, latencyPanel(tables[index]));
    body.querySelector('h3')?.replaceChildren('Latency ', choice);
  };
  const choice = chooser('Latency', tables.map((table) => table.title), show);
  show(0);
  return body;
}
