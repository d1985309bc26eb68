import { LIMITS } from "@herdcall/protocol";

/** One part of a long text, which ends by saying how to ask for the next. */
export function excerpt(text: string, offset: number): string {
  const limit = offset + LIMITS.resultChars;
  if (text.length <= limit) return text.slice(offset).toWellFormed();
  // A character of two code units is left whole for the next part.
  const end = (text.codePointAt(limit - 1) ?? 0) > 0xffff ? limit - 1 : limit;
  return `${text.slice(offset, end).toWellFormed()}… (${text.length - end} more characters: ask with offset ${end})`;
}
