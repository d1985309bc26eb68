import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { isTextType } from "../../../common/text-type.ts";
import { isTree, type Tree } from "../../../config/findings.ts";

const optional = z.string().optional().catch(undefined);

const Part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.enum(["image", "audio"]), mimeType: optional, data: optional }),
  z.object({ type: z.literal("resource_link"), uri: z.string(), name: optional, description: optional }),
  z.object({
    type: z.literal("resource"),
    resource: z.object({ uri: optional, mimeType: optional, text: optional, blob: optional }),
  }),
]);

/** The base64 of a part that says that it is an image. */
function imageIn(part: z.infer<typeof Part> | undefined): string | undefined {
  if (part?.type === "image") return part.data;
  return part?.type === "resource" &&
    part.resource.mimeType?.startsWith("image/") &&
    !isTextType(part.resource.mimeType)
    ? part.resource.blob
    : undefined;
}

/** The images of a result, in the order in which `resultText` numbers them. */
export function resultImages({ content }: Tree): string[] {
  return [content ?? []].flat().flatMap((written) => imageIn(Part.safeParse(written).data) || []);
}

function partText(written: unknown, nextImage: () => number): string {
  const { data: part } = Part.safeParse(written);
  if (imageIn(part)) return `[Image ${nextImage()}]`;
  if (!part) return typeof written === "string" ? written : JSON.stringify(written);
  if (part.type === "text") return part.text;
  if (part.type === "resource_link") {
    return [`[Resource ${part.uri}]`, part.name, part.description].filter(Boolean).join(" ");
  }
  if (part.type !== "resource") return `[${part.mimeType ?? part.type} omitted]`;
  const { uri = "", mimeType = "", blob = "" } = part.resource;
  const text = part.resource.text ?? (isTextType(mimeType) ? Buffer.from(blob, "base64").toString() : undefined);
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
  let images = 0;
  const parts = [content ?? []].flat().map((part) => partText(part, () => ++images));
  const structured = structuredContent ?? undefined;
  if (structured !== undefined && !parts.some((text) => repeats(text, structured)))
    parts.push(JSON.stringify(structured));
  if (Object.keys(others).length > 0) parts.push(JSON.stringify(others));
  return parts.join("\n") || "(no output)";
}
