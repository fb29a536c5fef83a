// Heat maps: time runs to the right, and each SM or channel has a row.
import {refill} from './charts.js';
import {chooser, colour, compact, formatted, html} from './dom.js';
import {csvButton} from './tables.js';

const kWidth = 1024;
const kFirstPlace = 2;

/** @param {Table} table */
function heatMap(table) {
  const places = table.columns.slice(kFirstPlace).map((column) => column.name);
  const cycles = Number(table.rows.at(-1)?.[1]);
  const most =
      Math.max(0.1, ...table.rows.map((row) => Math.max(...row.slice(kFirstPlace).map(Number))));
  const canvas = html(
      'canvas',
      {'width': kWidth, 'height': places.length, 'role': 'img', 'aria-label': table.title});
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.fillStyle = colour('heat');
  for (const [start, end, ...values] of table.rows) {
    const [left, right] = [start, end].map((cycle) => Math.round(kWidth * Number(cycle) / cycles));
    values.forEach((value, place) => {
      context.globalAlpha = Number(value) / most;
      context.fillRect(left, place, right - left, 1);
    });
  }
  const reading = html('output');
  canvas.addEventListener('mousemove', (event) => {
    const place = Math.min(
        Math.floor(places.length * event.offsetY / canvas.clientHeight), places.length - 1);
    const row =
        table.rows.find((point) => Number(point[1]) > cycles * event.offsetX / canvas.clientWidth);
    if (!row || place < 0) return;
    const value = row[kFirstPlace + place];
    reading.value = `${places[place]}, cycles ${formatted(row[0])} to ${formatted(row[1])}: ` +
        (value === null ? 'no access' : `${formatted(value)}%`);
  });
  const ends = (/** @type {string} */ kind, /** @type {string[]} */...texts) =>
      html('div', {class: kind}, ...texts.map((text) => html('span', {}, text)));
  return [
    html(
        'div', {class: 'heat'}, ends('places', places[0], places[places.length - 1]), canvas,
        ends('cycles', '0', compact(cycles / 2), `${compact(cycles)} cycles`)),
    html('div', {class: 'key note'}, '0', html('i'), `${formatted(most)}%`, reading),
  ];
}

/**
 * @param {string} title
 * @param {Table[]} tables One for each measure.
 */
export function heatPanel(title, tables) {
  const body = html('div');
  const saver = html('span');
  const node = html(
      'div', {class: 'panel'},
      html(
          'header', {}, html('h3', {}, title),
          chooser(title, tables.map((table) => table.title), show), saver),
      body);
  /** @param {number} index */
  function show(index) {
    node.dataset.table = tables[index].id;
    refill(saver, csvButton(tables[index]));
    refill(body, ...heatMap(tables[index]));
  }
  show(0);
  return node;
}
