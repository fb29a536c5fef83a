// What write/page.cpp puts into the page. Null is a figure that the input does not give.
type Cell = number | string | null;

interface Column {
  name: string;
  unit: string;
  plot: string;
}

interface Table {
  id: string;
  title: string;
  note: string;
  columns: Column[];
  rows: Cell[][];
}

interface Culprit {
  role: string;
  location: string;
  text: string;
  path: string;
  line: number;
}

interface Finding {
  title: string;
  summary: string;
  evidence: string[];
  culprit: Culprit | null;
  advice: string;
}

interface Kernel {
  label: string;
  mode: string;
  facts: string;
  findings: Finding[];
  notes: string[];
  tables: Table[];
}

interface Run {
  path: string;
  facts: string;
  notes: string[];
  kernels: Kernel[];
  tables: Table[];
}

interface Comparison {
  sentences: string[];
  tables: Table[];
}

interface ReportData {
  runs: Run[];
  comparison: Comparison;
}

type Child = Node | string | null | undefined | false;
type ChartSetup = import('chart.js').ChartConfiguration<'bar' | 'line' | 'scatter'>;

declare const Chart: typeof import('chart.js').Chart;
