// Each kernel's limiter in words, and the comparison of two runs.
import {button, html} from './dom.js';
import {gridPanel} from './tables.js';

/** @typedef {(culprit: Culprit | null) => void} Opener Shows the kernel, or one line of it. */

/**
 * @param {Finding} finding
 * @param {Opener} open
 */
function reasons(finding, open) {
  const culprit = finding.culprit;
  return [
    html('ul', {class: 'evidence'}, ...finding.evidence.map((text) => html('li', {}, text))),
    culprit &&
        html(
            'div', {class: 'culprit'},
            button(culprit.location, () => open(culprit), {class: 'link'}),
            html('code', {}, culprit.text), html('span', {class: 'note'}, culprit.role)),
    html('p', {class: 'advice'}, html('b', {}, 'Try: '), finding.advice),
  ];
}

/**
 * @param {Kernel} kernel
 * @param {Opener} open
 */
export function verdict(kernel, open) {
  const [limiter, ...others] = kernel.findings;
  return html(
      'article', {class: limiter ? 'verdict' : 'verdict unjudged'},
      html(
          'header', {}, html('h3', {}, button(kernel.label, () => open(null), {class: 'link'})),
          html('span', {class: 'note'}, kernel.facts)),
      limiter &&
          html('p', {class: 'limiter'}, html('strong', {}, limiter.title), ' ', limiter.summary),
      ...(limiter ? reasons(limiter, open) : []),
      ...others.map(
          (other) => html(
              'details', {}, html('summary', {}, 'Also: ', html('b', {}, other.title)),
              html('p', {}, other.summary), ...reasons(other, open))),
      ...kernel.notes.map((note) => html('p', {class: 'note'}, note)));
}

/** @param {Comparison} comparison */
export function comparisonView(comparison) {
  const [kernels, ...changes] = comparison.tables;
  return [
    html(
        'ul', {class: 'verdict changes'},
        ...comparison.sentences.map((text) => html('li', {}, text))),
    gridPanel(kernels),
    html('div', {class: 'columns'}, ...changes.map(gridPanel)),
  ];
}
