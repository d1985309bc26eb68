export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);

interface PdfOptions {
  /** More entries for the catalog, for the trailer and for each page's stream, in PDF syntax. */
  catalog?: string;
  trailer?: string;
  stream?: string;
  /** Objects that follow those of the pages. With one page, the first is number 5. */
  more?: string[];
}

/** A page is its text, or the bytes of its stream. */
export function pdf(
  pages: (string | Buffer)[],
  { catalog = "", trailer = "", stream = "", more = [] }: PdfOptions = {},
): Buffer {
  const font = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>";
  const objects = [
    `<< /Type /Catalog /Pages 2 0 R ${catalog} >>`,
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${3 + 2 * at} 0 R`).join(" ")}] >>`,
    ...pages.flatMap((page, at) => {
      const body = typeof page === "string" ? `BT /F 12 Tf 50 700 Td (${page}) Tj ET` : page.toString("latin1");
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] ${font} /Contents ${4 + 2 * at} 0 R >>`,
        `<< /Length ${body.length} ${stream} >>\nstream\n${body}\nendstream`,
      ];
    }),
    ...more,
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [at, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  const end = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${trailer} >>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(file + table + end, "latin1");
}
