// A program that reads a PDF on stdin and prints its text. If it cannot, it prints why on stderr, in words that follow
// the file's name. Its arguments are the seconds and the megabytes that it may use.
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { Worker } from "node:worker_threads";
import { extractFormFields, extractText, getDocumentProxy } from "unpdf";

/** On a thread of its own, as the parser may never yield. A heap limit would miss buffers, which hold unpacked data. */
const WATCHDOG = `
const [seconds, megabytes] = process.getBuiltinModule("node:worker_threads").workerData;
setInterval(() => {
  const passed = process.uptime() > seconds ? seconds + " s" : process.memoryUsage.rss() > megabytes * 2 ** 20 && megabytes + " MB of memory";
  if (!passed) return;
  process.getBuiltinModule("node:fs").writeSync(2, "is a PDF that takes more than " + passed + " to read. Ask for it in smaller parts.");
  process.kill(process.pid, "SIGKILL");
}, 20);`;

async function* textOf(data: Uint8Array): AsyncGenerator<string> {
  const pdf = await getDocumentProxy(data, { verbosity: 0 });
  // Pages with no text are held back, so that a file with none at all prints nothing.
  let heldBack = "";
  let hasText = false;
  for (let page = 1; page <= pdf.numPages; page++) {
    const text = await extractText(pdf, { pages: [page], mergePages: true }).then(
      (extracted) => extracted.text.trim(),
      () => undefined,
    );
    const note = text ? "" : text === undefined ? " is damaged" : " has no text, and may be a scan";
    heldBack += `[Page ${page} of ${pdf.numPages}${note}]\n`;
    if (!text) continue;
    yield `${heldBack}${text}\n`;
    [heldBack, hasText] = ["", true];
  }
  // What was typed into a form is not in the text of its pages.
  const fields = (await extractFormFields(pdf).catch(() => [])).filter(({ value }) => value);
  if (fields.length > 0)
    heldBack += `[Form fields]\n${fields.map(({ name, value }) => `${name}: ${value}\n`).join("")}`;
  if (hasText || fields.length > 0) yield heldBack;
  else fail("is a PDF with no text that can be read, probably a scan. Ask for its pages as images, or for its text.");
}

function fail(problem: string): void {
  process.stderr.write(problem);
  process.exitCode = 1;
}

new Worker(WATCHDOG, { eval: true, workerData: process.argv.slice(2).map(Number) }).unref();
try {
  for await (const text of textOf(await buffer(process.stdin))) {
    // A NUL would make the text count as binary.
    if (!process.stdout.write(text.replaceAll("\0", ""))) await once(process.stdout, "drain");
  }
} catch (error) {
  const { name, message } = error as Error;
  if (name === "PasswordException") fail("is a PDF that needs a password. Ask for a copy without one.");
  else fail(`is a damaged PDF (${message.slice(0, 200)}). Ask for another copy.`);
}
