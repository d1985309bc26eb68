import { countOf, type Fields, fieldsOf, isObject, isTooDeep, listOf, parseJson, stringOf } from "./json.ts";

/** An error that a server sent: as the response, inside a 200, or in the middle of a stream. */
export interface ServerError {
  /** The HTTP status, or the one that an error inside a 200 stands for. */
  readonly status?: number;
  /** Its codes and types, separated by spaces. */
  readonly code: string;
  /** The server's own words. */
  readonly message: string;
  /** All of it, for finding figures and the names of fields. */
  readonly raw: string;
}

const MAX_RAW_CHARS = 8000;

const STATUS_OF_CODE: readonly (readonly [RegExp, number])[] = [
  [/authentication|unauthenticated|invalid_api_key/i, 401],
  [/insufficient_quota|billing/i, 402],
  [/permission/i, 403],
  [/not_found/i, 404],
  [/rate_limit|resource_exhausted|too_many_requests/i, 429],
  [/overloaded|unavailable|server_?error|api_error|internal|timeout|deadline/i, 503],
  [/invalid_|bad_?request/i, 400],
];

/** The error in an event or body that came with a 2xx, if it is one. */
export function errorIn(event: Fields, eventName?: string): ServerError | undefined {
  const { error } = event;
  const hasError = isObject(error) ? Object.values(error).some(Boolean) : Boolean(error);
  const isError = hasError || eventName === "error" || event.type === "error" || event.object === "error";
  return isError ? readError(event) : undefined;
}

export function readErrorBody(body: string, status: number | undefined): ServerError {
  // Gemini's compatible endpoint wraps the error in a list, and some gateways frame it as an event.
  const [parsed] = listOf(parseJson(body) ?? parseJson(/^data:(.*)/m.exec(body)?.[1] ?? ""));
  if (parsed) return readError(parsed, status);
  const raw = body.slice(0, MAX_RAW_CHARS);
  const isPage = raw.trimStart().startsWith("<");
  return { status, code: "", message: isPage ? (/<title>([^<]*)/i.exec(raw)?.[1] ?? "a web page") : raw, raw };
}

function readError(body: Fields, httpStatus?: number): ServerError {
  const error = isObject(body.error) ? body.error : body;
  const metadata = fieldsOf(error.metadata);
  const labels = [
    error.code,
    error.type,
    error.status,
    error.status_code,
    body.status,
    metadata.reason,
    metadata.error_type,
  ];
  const code = labels.map(stringOf).join(" ");
  const raw = isTooDeep(body) ? "" : JSON.stringify(body).slice(0, MAX_RAW_CHARS);
  const words = [error.message, body.error, body.detail, error.msg].find((text) => typeof text === "string" && text);
  // A router quotes the provider's own error.
  const quoted = [words, metadata.raw].map((text) => unwrap(stringOf(text))).filter(Boolean);
  const status =
    httpStatus ??
    labels.map(countOf).find((number) => number >= 400 && number < 600) ??
    STATUS_OF_CODE.find(([pattern]) => pattern.test(code))?.[1];
  return { status, code, message: (quoted.join(": ") || raw).slice(0, MAX_RAW_CHARS), raw };
}

function unwrap(text: string): string {
  const [inner = {}] = listOf(parseJson(text));
  return stringOf(fieldsOf(inner.error).message ?? inner.message) || text;
}

/** The first number that one of the patterns captures. */
export function figureIn(text: string, patterns: readonly RegExp[]): number | undefined {
  return patterns.map((pattern) => countOf(pattern.exec(text)?.[1]?.replaceAll(",", ""))).find(Boolean);
}
