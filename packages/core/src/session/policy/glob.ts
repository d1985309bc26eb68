import wildcardMatch from "wildcard-match";

/** `*` matches any run of characters, slashes included. */
export function matchesGlob(glob: string, text: string): boolean {
  return glob.includes("*") ? wildcardMatch(glob, false)(text) : glob === text;
}
