import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { isTree, type Tree } from "../../../config/findings.ts";

const optional = z.string().optional().catch(undefined);

const Part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.enum(["image", "audio"]), mimeType: optional }),
  z.object({ type: z.literal("resource_link"), uri: z.string(), name: optional, description: optional }),
  z.object({
    type: z.literal("resource"),
    resource: z.object({ uri: optional, mimeType: optional, text: optional, blob: optional }),
  }),
]);

const TEXT_TYPE = /^text\/|[/+](?:json|xml|yaml)\b/;

function partText(written: unknown): string {
  const { data: part } = Part.safeParse(written);
  if (!part) return typeof written === "string" ? written : JSON.stringify(written);
  if (part.type === "text") return part.text;
  if (part.type === "resource_link") {
    return [`[Resource ${part.uri}]`, part.name, part.description].filter(Boolean).join(" ");
  }
  if (part.type !== "resource") return `[${part.mimeType ?? part.type} omitted]`;
  const { uri = "", mimeType = "", blob = "" } = part.resource;
  const text = part.resource.text ?? (TEXT_TYPE.test(mimeType) ? Buffer.from(blob, "base64").toString() : undefined);
  return text === undefined ? `[Binary resource ${uri} omitted]` : `[Resource ${uri}]\n${text}`;
}

/** Most servers repeat their structured content as text. Python's SDK wraps a plain value as `{ result }`. */
function repeats(text: string, structured: unknown): boolean {
  const forms = [
    structured,
    isTree(structured) && Object.keys(structured).length === 1 ? structured.result : structured,
  ];
  try {
    return forms.includes(text) || forms.some((form) => isDeepStrictEqual(JSON.parse(text), form));
  } catch {
    return false;
  }
}

/** All that a call returned, as text, whether or not it keeps to the protocol. What cannot be text is named. */
export function resultText(result: Tree): string {
  const { content, structuredContent, isError: _, _meta, resultType: __, ...others } = result;
  const parts = [content ?? []].flat().map(partText);
  const structured = structuredContent ?? undefined;
  if (structured !== undefined && !parts.some((text) => repeats(text, structured)))
    parts.push(JSON.stringify(structured));
  if (Object.keys(others).length > 0) parts.push(JSON.stringify(others));
  return parts.join("\n") || "(no output)";
}
