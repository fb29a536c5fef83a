// What all uses of Chart.js share.
import {colour, compact, html} from './dom.js';

const kSeriesColours = 9;

/** @param {number} index */
export function seriesColour(index) {
  return colour(`series-${index % kSeriesColours}`);
}

export function applyTheme() {
  Chart.defaults.color = colour('muted');
  Chart.defaults.borderColor = colour('grid');
  Chart.defaults.font.family = colour('sans');
  Chart.defaults.animation = false;
  Chart.defaults.maintainAspectRatio = false;
  Chart.defaults.locale = 'en-US';
  Chart.defaults.plugins.legend.position = 'bottom';
  Object.assign(Chart.defaults.plugins.legend.labels, {boxWidth: 10, boxHeight: 10, padding: 8});
}

/**
 * @param {string} label For those who cannot see it.
 * @param {ChartSetup} setup
 */
export function chart(label, setup) {
  const canvas = html('canvas', {'role': 'img', 'aria-label': label});
  const box = html('div', {class: 'chart'}, canvas);
  new Chart(canvas, setup);
  return box;
}

/**
 * Replaces what a container holds, and frees the charts that were in it.
 * @param {Element} container
 * @param {Child[]} children
 */
export function refill(container, ...children) {
  for (const canvas of container.querySelectorAll('canvas')) Chart.getChart(canvas)?.destroy();
  container.replaceChildren(...children.flatMap((child) => child ? [child] : []));
}

/** @param {string} text */
export function axis(text) {
  return {
    title: {display: text !== '', text},
    ticks: {
      maxTicksLimit: 7,
      callback: (/** @type {string | number} */ value) => compact(Number(value))
    },
  };
}
