export type Cell = string | number;

function show(cell: Cell): string {
  if (typeof cell === "string") return cell;
  return cell.toLocaleString("en-US", cell >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

export const ratio = (value: number, base: number): string => `${(value / base).toFixed(2)}×`;

/** The first row is the header, and the first column names the rows. */
export function printTable(rows: readonly (readonly Cell[])[]): void {
  const texts = rows.map((row) => row.map(show));
  const width = (column: number): number => Math.max(...texts.map((row) => row[column]?.length ?? 0));
  const lines = texts.map((row) =>
    row.map((text, column) => (column === 0 ? text.padEnd(width(column)) : text.padStart(width(column)))).join("   "),
  );
  console.log(`\n${lines.join("\n")}`);
}

export function progress(message: string): void {
  console.error(`· ${message}`);
}

/** A column for each result, and a row for each label. */
export function printColumns<Key extends string>(
  labels: Record<Key, string>,
  results: Record<string, Record<Key, Cell>>,
): void {
  const keys = Object.keys(labels) as Key[];
  const rows = keys.map((key) => [labels[key], ...Object.values(results).map((result) => result[key])]);
  printTable([["", ...Object.keys(results)], ...rows]);
}
