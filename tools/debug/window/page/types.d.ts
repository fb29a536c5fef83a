// What the debugger and the page say to each other. ../answers.cpp is the other side.

export type Column = 'flag' | 'current' | 'frozen' | 'count' | 'line' | 'address' | 'location' |
    'status' | 'kernel' | 'block' | 'thread' | 'sm' | 'warp';

export interface View {
  shown: Column[];
  sort: Column | null;
  descending: boolean;
  group: Column | null;
  onlyFlagged: boolean;
  /** All groups, but for those whose keys are in `toggled`. */
  collapsed: boolean;
  toggled: string[];
}

export interface Tally {
  threads: number;
  flagged: number;
  frozen: number;
  complete: number;
}

/** A row or, with a key, the heading of a group. */
export interface Line {
  cells: Record<Column, string>;
  tally: Tally;
  isCurrent: boolean;
  groupKey: string;
  isCollapsed: boolean;
}

/** The first line, and the one after the last. */
export type Span = [number, number];

/** A stretch of the table. */
export interface Lines {
  /** A command on lines hands it back, and is refused if they stand for other threads by then. */
  layout: string;
  size: number;
  tally: Tally;
  current: number | null;
  first: number;
  lines: Line[];
}

export interface Value {
  name: string;
  expression: string;
  type: string;
  text: string;
  children: number;
}

export interface Frame {
  function: string;
  file: string;
  line: number;
  ptxFile: string;
  ptxLine: number;
  isInlined: boolean;
  hasVariables: boolean;
  arguments: Value[];
}

export interface Kernel {
  number: number;
  name: string;
  grid: number[];
  block: number[];
  lacking: string;
}

export interface Mark {
  file: string;
  line: number;
  enabled: boolean;
}

export interface State {
  state: 'not started' | 'running' | 'stopped' | 'exited';
  text: string;
  marks: Mark[];
  kernels: Kernel[];
  focus: {kernel: number, block: string, thread: string, frame: number} | null;
  stack: Frame[];
}

export interface Answers {
  state: State;
  lines: Lines;
  source: string;
  variables: Value[];
  registers: Value[];
  children: Value[];
}

export type Command = 'flag' | 'freeze' | 'switch' | 'go' | 'frame' | 'breakpoint' | 'control';

export interface MenuItem {
  label: string;
  action?: () => void;
  items?: (MenuItem | null)[];
  keys?: string;
  checked?: boolean;
  isRadio?: boolean;
  disabled?: boolean;
}
