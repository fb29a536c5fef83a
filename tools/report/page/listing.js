// CUDA source beside PTX, with the costs of each line.
import {chooser, compact, formatted, html} from './dom.js';
import {panel, recordsOf} from './tables.js';

/** @typedef {Record<string, Cell>} Line */

/** @type {Record<string, Record<string, string>>} For each view, its costs and their headings. */
const kViews = {
  'Overview': {Lanes: 'Lanes', global_sectors: 'Sectors', shared_conflicts: 'Conflicts'},
  'Instructions': {issued: 'Issued', warp_instructions: 'Warp', thread_instructions: 'Thread'},
  'Waiting': {cycles: 'Cycles', waited: 'Waited for', latency_cycles: 'Latency'},
  'Divergence': {Lanes: 'Lanes', divergent_branches: 'Splits', lost_lanes: 'Idle lanes'},
  'Global memory':
      {global_sectors: 'Sectors', global_ideal_sectors: 'Needed', l2_miss_sectors: 'L2 misses'},
  'Shared memory':
      {shared_accesses: 'Accesses', shared_cycles: 'Turns', shared_conflicts: 'Conflicts'},
};

/**
 * @param {Line} line
 * @param {Cell} path Empty for a line of PTX that has no source.
 * @param {Cell} number
 */
function isAt(line, path, number) {
  return line.File === path && (path ? line.Line : line['PTX line']) === number;
}

/**
 * @param {Line} line
 * @param {string[]} costs
 */
function codeRow(line, costs) {
  const time =
      html('td', {class: 'number time'}, line.Time ? `${Number(line.Time).toFixed(1)}%` : '');
  time.style.setProperty('--share', `${line.Time ?? 0}%`);
  return html(
      'tr', {tabindex: 0},
      html('td', {class: 'number note'}, String(line['PTX line'] ?? line.Line)),
      html('td', {class: 'code'}, String(line.Text)), time,
      ...costs.map(
          (name) => html(
              'td', {class: 'number', title: formatted(line[name])},
              line[name] ? compact(Number(line[name])) : '')));
}

/**
 * @param {Table} table
 * @param {Record<string, string>} view
 * @param {(path: Cell, number: Cell) => void} onChoice
 */
function codePane(table, view, onChoice) {
  const body = html('tbody');
  const rows = recordsOf(table).map((line, i, lines) => {
    const node = codeRow(line, Object.keys(view));
    if (table.id === 'source' && line.File !== lines[i - 1]?.File) {
      const name = String(line.File).split('/').at(-1);
      body.append(
          html('tr', {class: 'file'}, html('td', {colspan: 6, title: String(line.File)}, name)));
    } else if (table.id === 'source' && Number(line.Line) > Number(lines[i - 1].Line) + 1) {
      node.classList.add('gap');
    }
    const choose = () => onChoice(line.File, line.File ? line.Line : line['PTX line']);
    node.addEventListener('click', choose);
    node.addEventListener('keydown', (event) => event.key === 'Enter' && choose());
    body.append(node);
    return {line, node};
  });
  const head = ['Line', '', 'Time', ...Object.values(view)].map(
      (name) => html('th', {class: 'number'}, name));
  const scroller = html(
      'div', {class: 'scroll listing'},
      html('table', {}, html('thead', {}, html('tr', {}, ...head)), body));
  return {rows, scroller, node: panel(table, scroller)};
}

/**
 * @param {ReturnType<typeof codePane>} pane
 * @param {Cell} path
 * @param {Cell} number
 */
function markLines({rows, scroller}, path, number) {
  for (const {line, node} of rows) node.classList.toggle('chosen', isAt(line, path, number));
  const costliest = rows.filter(({line}) => isAt(line, path, number))
                        .sort((a, b) => Number(b.line.Time) - Number(a.line.Time))[0]
                        ?.node;
  const offset = costliest ? costliest.offsetTop - scroller.scrollTop : 0;
  if (costliest && (offset < 30 || offset > scroller.clientHeight - 30)) {
    scroller.scrollTop = costliest.offsetTop - scroller.clientHeight / 2;
  }
}

/**
 * `mark` highlights a line and its instructions, once the view is in the document.
 * @param {Table | undefined} source
 * @param {Table} ptx
 */
export function listingView(source, ptx) {
  const body = html('div', {class: 'columns'});
  /** @type {ReturnType<typeof codePane>[]} */
  let panes = [];
  /** @type {[Cell, Cell]} */
  let chosen = [null, null];
  const mark = (/** @type {Cell} */ path, /** @type {Cell} */ number) => {
    chosen = [path, number];
    for (const pane of panes) markLines(pane, path, number);
  };
  const show = (/** @type {number} */ index) => {
    panes = (source ? [source, ptx] : [
              ptx
            ]).map((table) => codePane(table, Object.values(kViews)[index], mark));
    body.replaceChildren(...panes.map((pane) => pane.node));
    mark(...chosen);
  };
  show(0);
  const hint = source ? 'Click a line to see its instructions.' :
                        'Build with nvcc -lineinfo to see the CUDA source.';
  const bar = html(
      'p', {class: 'note'}, 'Costs: ', chooser('Costs', Object.keys(kViews), show),
      ` Time is the line's share of all warps' lives. ${hint}`);
  return {node: html('div', {}, bar, body), mark};
}
