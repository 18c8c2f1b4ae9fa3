import { coloursFor } from './terminal.js';
import { columnsOf, fold, indented, MIN_WIDTH, widthOf } from './wrap.js';

type Rows = readonly (readonly string[])[];

const GAP = 2;
const UNDER_THE_ROW = 4;
/** Room for a word such as "disabled". */
const SHORT_CELL = 8;

export function titleRow(titles: readonly string[]): string[] {
  return titles.map((title) => coloursFor(process.stdout).bold(title));
}

/** For a TIME column. */
export function secondsCell(seconds: number | null | undefined): string {
  return typeof seconds === 'number' ? `${seconds.toFixed(seconds < 100 ? 1 : 0)}s` : '-';
}

/** Several lines as rows under one label. */
export function labelled(label: string, lines: readonly string[]): string[][] {
  return lines.map((line, index) => [index === 0 ? label : '', line]);
}

/** The last cell is folded in its column, or goes under the row if the others leave it too little room. */
function withLastCell(lead: string, margin: number, cell: string, columns: number): string {
  const room = columns - margin;
  if (room < MIN_WIDTH && cell !== '' && widthOf(cell) > room)
    return `${lead.trimEnd()}\n${indented(fold(cell, columns - UNDER_THE_ROW), UNDER_THE_ROW)}`;
  return (lead + fold(cell, room).replace(/\n(?=.)/g, `\n${' '.repeat(margin)}`)).trimEnd();
}

/** Of each column but the last, with its gap. */
function leadWidths(rows: Rows): number[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, widthOf(cell) + GAP);
  }
  return widths;
}

/** Whether each row takes one line, but for a long last cell. */
export function fitsOnLines(rows: Rows, columns = columnsOf()): boolean {
  return leadWidths(rows).reduce((sum, width) => sum + width, SHORT_CELL) <= columns;
}

/** The text of each row of a `table`. */
export function tableRows(rows: Rows, columns = columnsOf()): string[] {
  const widths = leadWidths(rows);
  const pad = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell));
  return rows.map((row) => {
    const lead = row.slice(0, -1);
    const margin = lead.reduce((sum, _, column) => sum + (widths[column] ?? 0), 0);
    return withLastCell(lead.map(pad).join(''), margin, row.at(-1) ?? '', columns);
  });
}

/** Rows as aligned columns. Cells may be coloured. The last may have several lines, and is folded to fit `columns`. */
export function table(rows: Rows, columns = columnsOf()): string {
  return tableRows(rows, columns).join('\n');
}
