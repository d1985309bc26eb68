import { readdirSync, readFileSync, statSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { describeIssues, errorMessage, HerdcallError } from "@herdcall/protocol";
import JSON5 from "json5";
import { z } from "zod";
import { nearest } from "../common/nearest.ts";
import { usualProvider } from "./model-refs.ts";
import { byName, flag, names } from "./values.ts";

const MAX_FILE_BYTES = 1_000_000;
/**
 * An expiry below this is in seconds, and otherwise in milliseconds. The number is 1973 in milliseconds and the year
 * 5138 in seconds, so no real date is ambiguous.
 */
const SECONDS_BELOW = 1e11;

const word = z.string().trim().toLowerCase();
const secret = z.unknown().optional();

const expires = z.preprocess(
  (value) => {
    if (typeof value !== "string") return value;
    return /^\d{4}-\d\d-\d\d(?:$|[T ])/.test(value.trim()) ? Date.parse(value.trim()) : Number(value);
  },
  z
    .number({ error: 'expected seconds or milliseconds since 1970, or a date such as "2030-01-31T12:00:00Z"' })
    .transform((time) => (time < SECONDS_BELOW ? time * 1000 : time))
    .nullish(),
);

const StoredProfile = z.object({
  type: word.pipe(z.enum(["api_key", "token", "oauth"])),
  provider: word.regex(/^[\w-]+(\.[\w-]+)*$/, "expected a provider's id, such as anthropic").transform(usualProvider),
  key: secret,
  keyRef: secret,
  token: secret,
  tokenRef: secret,
  access: secret,
  expires,
  enabled: flag.optional(),
  disabled: flag.optional(),
});
export type StoredProfile = z.output<typeof StoredProfile>;

const ProfilesFile = z
  .looseObject({ profiles: byName(StoredProfile), order: byName(names).nullish() })
  .superRefine((content, context) => {
    const slip = Object.keys(content).find((key) => key !== "order" && nearest(key, ["order"]).isSlip);
    if (slip !== undefined)
      context.addIssue({ code: "custom", path: [slip], message: "unknown key. Did you mean order?" });
  });
export type ProfilesFile = z.output<typeof ProfilesFile>;

const parsed = new Map<string, { readonly bytes: Buffer; readonly content: ProfilesFile }>();

/** The file is read at each call, and parsed only when it has changed. */
export function readProfilesFile(file: string): ProfilesFile | undefined {
  let json: unknown;
  let bytes: Buffer;
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    // While an agent's command runs, an empty folder may be put here to keep it from creating the file. See
    // adapters/tools/path-guard.ts.
    if (!stats || (stats.isDirectory() && readdirSync(file).length === 0)) return undefined;
    if (stats.size > MAX_FILE_BYTES) throw new Error("it is larger than 1 MB");
    bytes = readFileSync(file);
    const last = parsed.get(file);
    if (last?.bytes.equals(bytes)) return last.content;
    // JSON5's errors give a position. JSON.parse's quote the text around it, which may be a key.
    json = JSON5.parse(legacyHookDecode(bytes, "utf-8"));
  } catch (error) {
    throw broken(file, errorMessage(error));
  }
  const result = ProfilesFile.safeParse(json);
  if (!result.success) throw broken(file, describeIssues(result.error));
  parsed.set(file, { bytes, content: result.data });
  return result.data;
}

/** A broken file stops the call: going on to a fallback would quietly spend from another account. */
export function broken(file: string, cause: string): HerdcallError {
  return new HerdcallError("config", `Cannot use ${file}: ${cause}. Correct it or remove it.`);
}
