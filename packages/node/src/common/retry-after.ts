/** The wait in milliseconds that a `Retry-After` header asks for, as seconds or as a date. A past date gives 0. */
export function parseRetryAfter(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  const delayMs = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isFinite(delayMs) ? Math.max(0, delayMs) : undefined;
}
