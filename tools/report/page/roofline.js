import {chart, seriesColour} from './charts.js';
import {compact, formatted} from './dom.js';
import {panel, recordsOf} from './tables.js';

/**
 * @param {string} text
 * @param {number[]} values What it must have room for.
 */
function logAxis(text, values) {
  return {
    type: /** @type {const} */ ('logarithmic'),
    title: {display: true, text},
    min: 10 ** Math.floor(Math.log10(Math.min(...values) / 2)),
    max: 10 ** Math.ceil(Math.log10(Math.max(...values) * 2)),
    ticks: {
      callback: (/** @type {string | number} */ value) =>
          /^1e/.test(Number(Number(value).toPrecision(6)).toExponential()) ?
          compact(Number(value)) :
          null,
    },
  };
}

/** @param {Table} table */
export function roofline(table) {
  const levels = recordsOf(table);
  const work = levels[0].Work;
  const peak = Number(levels[0].Peak);
  const achieved = Number(levels[0].Achieved);
  const ridges = levels.map((level) => peak / Number(level.Bandwidth));
  const intensities = levels.flatMap((level) => level.Intensity ? [Number(level.Intensity)] : []);
  const x = logAxis(`${work} for each byte`, [...intensities, ...ridges, Math.min(...ridges) / 5]);
  const y = logAxis('billions a second', [achieved, peak, peak / 20]);
  const datasets = levels.map((level, index) => ({
                                label: `${level.Level}, ${formatted(level.Bandwidth)} GB/s`,
                                data: [
                                  {x: x.min, y: x.min * Number(level.Bandwidth)},
                                  {x: ridges[index], y: peak}, {x: x.max, y: peak}
                                ],
                                showLine: true,
                                pointRadius: 0,
                                borderWidth: 2,
                                borderColor: seriesColour(index),
                                backgroundColor: seriesColour(index),
                              }));
  const points =
      levels.map((level, index) => ({
                   label: `This kernel, by its traffic with ${level.Level}`,
                   data: level.Intensity ? [{x: Number(level.Intensity), y: achieved}] : [],
                   pointRadius: 5 + 2 * index,
                   backgroundColor: seriesColour(index),
                 }));
  return panel(
      table, chart('Roofline', {
        type: 'scatter',
        data: {datasets: [...datasets, ...points]},
        options: {
          scales: {x, y},
          plugins: {
            legend: {labels: {filter: (item) => Number(item.datasetIndex) < levels.length}},
            tooltip: {callbacks: {title: ([item]) => item.dataset.label ?? ''}},
          },
        },
      }));
}
