import type { Access } from "./auth.ts";

const MAX_DETAIL_CHARS = 500;
/** The shortest run of a credential that is removed. Providers echo keys whole, cut short or masked in the middle. */
const FRAGMENT_CHARS = 8;

/** The provider's own words on one line, with no credential in them. */
export function summarize(raw: string, access: Access): string {
  const text = redact(raw.slice(0, 10 * MAX_DETAIL_CHARS), [access.key ?? "", ...Object.values(access.headers)])
    .replaceAll(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .replace(/[. ]+$/, "");
  return text.length > MAX_DETAIL_CHARS ? `${text.slice(0, MAX_DETAIL_CHARS)}…` : text;
}

function redact(text: string, secrets: readonly string[]): string {
  const hidden = new Uint8Array(text.length);
  for (const secret of secrets.flatMap((value) => [value, encodeURIComponent(value)])) {
    // Stand-ins such as "x", which keyless servers are given, would blank out ordinary words.
    if (secret.length < 4) continue;
    const width = Math.min(FRAGMENT_CHARS, secret.length);
    for (let start = 0; start + width <= secret.length; start++) {
      const fragment = secret.slice(start, start + width);
      for (let at = text.indexOf(fragment); at >= 0; at = text.indexOf(fragment, at + 1))
        hidden.fill(1, at, at + width);
    }
  }
  return text.replaceAll(/[^]/g, (char, at: number) => (!hidden[at] ? char : hidden[at - 1] ? "" : "[redacted]"));
}
