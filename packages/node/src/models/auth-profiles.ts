import { readFileSync, statSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { describeIssues, errorMessage, HerdcallError } from "@herdcall/protocol";
import JSON5 from "json5";
import { z } from "zod";

const MAX_FILE_BYTES = 1_000_000;

const word = z.string().trim().toLowerCase();
const secret = z.string().trim().optional();

const ProfilesFile = z.object({
  profiles: z.record(
    z.string(),
    z.object({
      type: word.pipe(z.enum(["api_key", "token", "oauth"])),
      provider: word.regex(/^[\w-]+(\.[\w-]+)*$/, "expected a provider's id, such as anthropic"),
      key: secret,
      token: secret,
      access: secret,
      expires: z.number({ error: "expected milliseconds since 1970, as a number" }).nullish(),
    }),
  ),
  order: z.record(word, z.array(z.string())).optional(),
});
type ProfilesFile = z.infer<typeof ProfilesFile>;

const SECRET_FIELD = { api_key: "key", token: "token", oauth: "access" } as const;

export interface Profile {
  readonly id: string;
  readonly file: string;
  readonly secret: string;
  readonly expired: boolean;
}

const parsed = new Map<string, { readonly bytes: Buffer; readonly content: ProfilesFile }>();

/** A provider's profiles, best first. The file is read at each call, and parsed only when it has changed. */
export function readProfiles(file: string, provider: string, configOrder: readonly string[] = []): Profile[] {
  const content = load(file);
  if (!content) return [];
  const all = Object.entries(content.profiles).filter(([, profile]) => profile.provider === provider);
  const ordered = (content.order?.[provider] ?? configOrder).flatMap((wanted) => all.filter(([id]) => id === wanted));
  // An order that names none of this file's profiles was written for another agent's.
  return (ordered.length > 0 ? ordered : all).map(([id, profile]) => {
    const field = SECRET_FIELD[profile.type];
    const value = profile[field];
    if (!value) throw broken(file, `the profile "${id}" is of type ${profile.type} but has no "${field}"`);
    return { id, file, secret: value, expired: !!profile.expires && profile.expires <= Date.now() };
  });
}

function load(file: string): ProfilesFile | undefined {
  let json: unknown;
  let bytes: Buffer;
  try {
    const size = statSync(file, { throwIfNoEntry: false })?.size;
    if (size === undefined) return undefined;
    if (size > MAX_FILE_BYTES) throw new Error("it is larger than 1 MB");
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
function broken(file: string, cause: string): HerdcallError {
  return new HerdcallError("config", `Cannot use ${file}: ${cause}. Correct it or remove it.`);
}
