// Lays the page out, and keeps track of the run and the kernel that it shows.
import {occupancyBars, stallBars, utilisationBars} from './bars.js';
import {applyTheme, refill} from './charts.js';
import {button, chooser, html} from './dom.js';
import {heatPanel} from './heat.js';
import {latencyView} from './latency.js';
import {listingView} from './listing.js';
import {memoryDiagram} from './memory.js';
import {timePlots} from './plots.js';
import {roofline} from './roofline.js';
import {gridPanel, tableOf} from './tables.js';
import {comparisonView, verdict} from './verdicts.js';

/** @type {ReportData} */
const report = JSON.parse(document.getElementById('data')?.textContent ?? '');
const shown = {
  run: 0,
  kernel: 0
};
const kernelBody = html('div');
let kernelChoice = html('select');

/**
 * Null if it has nothing to show.
 * @param {string} id
 * @param {string} title
 * @param {Child[]} content
 */
function section(id, title, ...content) {
  return content.some(Boolean) ? html('section', {id}, html('h2', {}, title), ...content) : null;
}

/**
 * @param {string} layout
 * @param {Child[]} panels
 */
function row(layout, ...panels) {
  return panels.some(Boolean) && html('div', {class: layout}, ...panels);
}

/** @param {Table[]} tables */
function views(tables) {
  return {
    one: (/** @type {string} */ id, /** @type {(table: Table) => Child} */ view) => {
      const table = tableOf(tables, id);
      return table && view(table);
    },
    all: (/** @type {string} */ prefix, /** @type {(found: Table[]) => Child} */ view) => {
      const found = tables.filter((table) => table.id.startsWith(prefix));
      return found.length > 0 && view(found);
    },
  };
}

/**
 * @param {number} index One past the last kernel is the whole run.
 * @param {Culprit | null} culprit The line to mark, if not the limiter's.
 */
function showKernel(index, culprit = null) {
  const run = report.runs[shown.run];
  const kernel = run.kernels.at(index);
  const tables = kernel?.tables ?? run.tables;
  const {one, all} = views(tables);
  const ptx = tableOf(tables, 'ptx');
  const listing = ptx && listingView(tableOf(tables, 'source'), ptx);
  kernelChoice.selectedIndex = shown.kernel = index;
  refill(
      kernelBody,
      row('columns thirds', one('occupancy', occupancyBars), one('stalls', stallBars),
          one('utilisation', utilisationBars)),
      row('columns wide-right', one('roofline', roofline),
          one('traffic', (table) => memoryDiagram(table, tableOf(tables, 'caches')))),
      section(
          'time', 'Over time', one('timeline', timePlots),
          row('columns', all('sm_', (found) => heatPanel('By SM', found)),
              all('channel_', (found) => heatPanel('By channel', found)))),
      section('latency', 'Memory latency', all('latency_', latencyView)),
      section('lines', 'Lines', listing?.node),
      section(
          'figures', 'Figures',
          row('columns thirds',
              ...['metrics', 'caches', 'counters'].map((id) => one(id, gridPanel)))));
  const marked = culprit ?? kernel?.findings[0]?.culprit;
  if (marked) listing?.mark(marked.path, marked.line);
}

function masthead() {
  const compares = report.runs.length > 1;
  const runs = report.runs.map(
      (run, index) => html(
          'div', {class: 'run'},
          html(
              'p', {}, compares && html('b', {}, `${'AB'[index]} `), html('code', {}, run.path),
              html('span', {class: 'note'}, run.facts)),
          ...run.notes.map((note) => html('p', {class: 'notice', role: 'note'}, note))));
  return html('header', {class: 'masthead'}, html('h1', {}, 'Heddle report'), ...runs);
}

function runTabs() {
  const tabs = report.runs.map(
      (_, index) => button(`Run ${'AB'[index]}`, () => {
        const label = report.runs[shown.run].kernels.at(shown.kernel)?.label;
        shown.run = index;
        shown.kernel =
            Math.max(0, report.runs[index].kernels.findIndex((kernel) => kernel.label === label));
        showPage();
      }, {'aria-pressed': String(index === shown.run)}));
  return tabs.length > 1 && html('span', {class: 'tabs'}, ...tabs);
}

/** @param {Run} run */
function kernelBar(run) {
  const names =
      run.kernels.map((kernel) => kernel.mode === 'at' ? kernel.label : `${kernel.label} (lt)`);
  if (tableOf(run.tables, 'timeline')) names.push('All cycle-level kernels');
  kernelChoice = chooser('Kernel', names, showKernel);
  return html('nav', {}, html('h2', {}, 'Inside'), kernelChoice, runTabs());
}

function showPage() {
  const run = report.runs[shown.run];
  const verdicts =
      run.kernels.map((kernel, index) => verdict(kernel, (culprit) => {
                        showKernel(index, culprit);
                        document.getElementById(culprit ? 'lines' : 'kernel')?.scrollIntoView();
                      }));
  const position = scrollY;
  applyTheme();
  refill(
      page, masthead(),
      report.runs.length > 1 &&
          section('comparison', 'From A to B', ...comparisonView(report.comparison)),
      section('limiters', 'Limiters', runTabs(), ...verdicts),
      verdicts.length > 0 && html('section', {id: 'kernel'}, kernelBar(run), kernelBody),
      section(
          'run', 'The run',
          ...['kernels', 'configuration'].map((id) => views(run.tables).one(id, gridPanel))));
  if (verdicts.length > 0) showKernel(shown.kernel);
  scrollTo(0, position);
}

const page = document.body.appendChild(html('main'));
document.title = `${report.runs.map((run) => run.path).join(' and ')} · Heddle report`;
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', showPage);
showPage();
