// The selected frame's source or PTX, with its line and the breakpoints.
/** @import {Frame, Mark, State} from './types' */
import {baseName, byId, control, dispatch, html, icon, within} from './dom.js';
import {highlighted} from './highlight.js';
import {ask, command, messageOf} from './link.js';
import {List} from './list.js';

/** @type {import('./highlight.js').Token[][]} */
let lines = [];
let file = '';
let isOutdated = false;
let wantsPtx = false;
/** @type {Mark[]} */
let marks = [];
/** @type {Frame | undefined} */
let frame;
let isCaller = false;
let currentLine = 0;
let lastShow = Promise.resolve();

/** @param {number} line */
function markAt(line) {
  // A pending breakpoint's file is as it was typed, so folders may be missing.
  return marks.find((mark) => mark.line === line && `/${file}`.endsWith(`/${mark.file}`));
}

/** @param {number} index */
function row(index) {
  const line = index + 1;
  const mark = markAt(line);
  const isCurrent = line === currentLine;
  return html(
      'div', {role: 'option', 'aria-current': isCurrent, class: isCaller ? 'caller' : ''},
      html(
          'span', {class: 'gutter', title: 'Toggle breakpoint (F9)'},
          mark ? icon(mark.enabled ? 'dot' : 'ring', 'Breakpoint') : null,
          isCurrent && icon('arrow', 'Current'), String(line)),
      html('code', {}, ...lines[index].map(({text, kind}) => html('span', {class: kind}, text))));
}

function toggleBreakpoint() {
  const line = list.cursor + 1;
  if (list.size > 0) command('breakpoint', {file: markAt(line)?.file ?? file, line});
}

const list = new List(byId('source'), {
  row,
  pressed: (_, event) => event.button === 0 && within(event, '.gutter') && toggleBreakpoint(),
});

async function show() {
  const inPtx = Boolean(frame?.ptxFile) && (wantsPtx || frame?.file === frame?.ptxFile);
  const [wanted, line] = !frame ? [file, 0] :
      inPtx                     ? [frame.ptxFile, frame.ptxLine] :
                                  [frame.file, frame.line];
  const hasMoved = wanted !== file || line !== currentLine;
  if (frame && (wanted !== file || isOutdated)) {
    let problem = wanted ? '' : `${frame.function} has no source.`;
    const text = wanted && await ask('source', {file: wanted}).catch((error) => {
      problem = messageOf(error);
      return '';
    });
    lines = problem ? [] : highlighted(text);
    isOutdated = problem !== '';
    byId('no-source').textContent = problem;
  }
  file = wanted;
  currentLine = line;
  byId('file').textContent = baseName(file) || 'Source';
  byId('file').title = file;
  if (frame) control('ptx').setAttribute('aria-pressed', String(inPtx));
  control('ptx').disabled = !frame?.ptxFile || frame.file === frame.ptxFile;
  list.show(lines.length);
  if (hasMoved && line > 0) list.reveal(list.cursor = line - 1, 0.4);
}

/** @param {State} state */
export function updateSource(state) {
  marks = state.marks;
  frame = state.stack[state.focus?.frame ?? 0];
  isCaller = (state.focus?.frame ?? 0) > 0;
  if (state.state === 'exited') isOutdated = true;  // It may be edited before the next run.
  return lastShow = lastShow.then(show);
}

byId('ptx').addEventListener('click', () => {
  wantsPtx = !wantsPtx;
  lastShow = lastShow.then(show);
});
list.element.addEventListener('keydown', (event) => dispatch(event, {F9: toggleBreakpoint}));
