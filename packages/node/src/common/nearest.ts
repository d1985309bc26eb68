import { closest, distance } from "fastest-levenshtein";

function plain(key: string): string {
  return key.toLowerCase().replaceAll(/[\s_-]/g, "");
}

/**
 * The known name that is most like `word`. `isSlip` says that it is close enough for `word` to be a misspelling of it.
 */
export function nearest(word: string, known: readonly string[]): { name: string; isSlip: boolean } {
  const spellings = known.map(plain);
  // Prefer names that start with the word. By edit distance alone, an abbreviation would match an unrelated short name.
  const begun = plain(word).length > 3 ? spellings.filter((spelling) => spelling.startsWith(plain(word))) : [];
  const best = closest(plain(word), begun.length > 0 ? begun : spellings);
  const swapped = Array.from(plain(word)).toSorted().join("") === Array.from(best).toSorted().join("");
  const isSlip = distance(plain(word), best) <= (best.length > 6 || swapped ? 2 : best.length > 3 ? 1 : 0);
  return { name: known[spellings.indexOf(best)] ?? best, isSlip };
}
