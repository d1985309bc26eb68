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
