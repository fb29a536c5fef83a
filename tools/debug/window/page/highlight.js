// Colours for CUDA C++ and PTX.

const kKeywords = `alignas asm auto bool break case char class const constexpr continue default
    delete do double else enum extern false float for goto if inline int long namespace new nullptr
    operator private public return short signed sizeof static struct switch template this true
    typedef typename union unsigned using virtual void volatile while`.split(/\s+/);

const kKinds = {
  comment: String.raw`//.*|/\*[^]*?(?:\*/|$(?![^]))`,
  string: String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'`,
  keyword: String.raw`\b(?:${kKeywords.join('|')}|__[a-z]+__)\b|^[ \t]*[#.][a-z_]+`,
  builtin: String.raw`\b(?:threadIdx|blockIdx|blockDim|gridDim|warpSize)\b|%\w+`,
  literal: String.raw`\b\d[\w.]*`,
};
const kToken = new RegExp(Object.values(kKinds).map((form) => `(${form})`).join('|'), 'gm');

/** @typedef {{text: string, kind: string}} Token */

/**
 * @param {string} source
 * @returns {Token[][]} Those of each line.
 */
export function highlighted(source) {
  const text = source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n').replace(/\n$/, '');
  /** @type {Token[][]} */
  const lines = [[]];
  /** @type {(part: string, kind: string) => void} */
  const add = (part, kind) => part.split('\n').forEach((piece, index) => {
    if (index > 0) lines.push([]);
    if (piece) lines.at(-1)?.push({text: piece, kind});
  });
  let end = 0;
  for (const match of text.matchAll(kToken)) {
    add(text.slice(end, match.index), '');
    add(match[0], Object.keys(kKinds)[match.slice(1).findIndex(Boolean)]);
    end = match.index + match[0].length;
  }
  add(text.slice(end), '');
  return lines;
}
