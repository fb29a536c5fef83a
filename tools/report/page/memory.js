// The memory diagram.
import {byteSize, compact, formatted, svg} from './dom.js';
import {panel, recordsOf} from './tables.js';

const kBoxWidth = 120;

/** @type {Record<string, {x: number, y: number, height: number}>} */
const kBoxes = {
  'SMs': {x: 1, y: 4, height: 262},
  'Shared memory': {x: 234, y: 4, height: 46},
  'L1': {x: 234, y: 62, height: 88},
  'Constant cache': {x: 234, y: 162, height: 46},
  'Texture cache': {x: 234, y: 220, height: 46},
  'L2': {x: 468, y: 62, height: 204},
  'DRAM': {x: 701, y: 62, height: 88},
  'System memory': {x: 701, y: 178, height: 88},
};

/**
 * @param {string} name
 * @param {string[]} details
 */
function memoryBox(name, details) {
  const {x, y, height} = kBoxes[name];
  const top = y + height / 2 + 4 - 8 * details.length;
  const lines = [name, ...details].map(
      (text, i) =>
          svg('text', {x: x + kBoxWidth / 2, y: top + 16 * i, class: i ? 'detail' : 'name'}, text));
  return svg('g', {}, svg('rect', {x, y, width: kBoxWidth, height, rx: 7}), ...lines);
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} y
 * @param {{text: string, width: number, kind: string}} flow
 */
function arrow(from, to, y, {text, width, kind}) {
  const neck = to + Math.sign(from - to) * (7 + width / 2);
  const [half, wing] = [width / 2, width / 2 + 3];
  const points = [
    [from, y - half], [neck, y - half], [neck, y - wing], [to, y], [neck, y + wing],
    [neck, y + half], [from, y + half]
  ];
  return svg(
      'g', {class: kind}, svg('polygon', {points: points.join(' ')}),
      svg('text', {x: (from + to) / 2, y: y - half - 5}, text));
}

/**
 * @param {Record<string, Cell>} link
 * @param {number} mostBytes
 */
function arrowsOf(link, mostBytes) {
  const [from, to] = [kBoxes[String(link.From)], kBoxes[String(link.To)]];
  const shorter = from.height < to.height ? from : to;
  const y = shorter.y + shorter.height / 2 + 5;
  const [left, right] = [from.x + kBoxWidth + 4, to.x - 4];
  const flow = (/** @type {Cell} */ bytes, /** @type {string} */ kind) => ({
    text: `${byteSize(Number(bytes))} ${kind}`,
    width: 1 + 11 * Number(bytes) / mostBytes,
    kind: bytes ? kind : 'unused',
  });
  if (link.Written !== null) {
    return [
      arrow(right, left, y - 18, flow(link.Read, 'read')),
      arrow(left, right, y + 20, flow(link.Written, 'written'))
    ];
  }
  if (link.Read !== null) return [arrow(right, left, y, flow(link.Read, 'read'))];
  const text = `${compact(Number(link.Requests))} requests`;
  return [arrow(left, right, y, {text, width: 1.5, kind: link.Requests ? 'requests' : 'unused'})];
}

/**
 * @param {Table} traffic
 * @param {Table | undefined} caches
 */
export function memoryDiagram(traffic, caches) {
  const links = recordsOf(traffic);
  const hits = caches ? recordsOf(caches) : [];
  const mostBytes =
      Math.max(1, ...links.flatMap((link) => [Number(link.Read), Number(link.Written)]));
  const boxes = Object.keys(kBoxes).map(
      (name) => memoryBox(name, [
        ...hits.filter((cache) => cache.Cache === name)
            .map((cache) => `${formatted(cache['Hit rate'])}% hits`),
        ...links.filter((link) => link.To === name && link['Of its peak'])
            .map((link) => `${Number(link['Of its peak']).toFixed(0)}% of its peak`),
      ]));
  return panel(
      traffic,
      svg('svg', {
        'viewBox': '0 0 822 270',
        'class': 'diagram',
        'role': 'img',
        'aria-label': 'Memory traffic'
      },
          ...boxes, ...links.flatMap((link) => arrowsOf(link, mostBytes))));
}
