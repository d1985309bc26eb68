import type { ErrorObject } from "ajv";

const MAX_SHOWN = 5;
/** Far more than are shown, since many repeat. */
const MAX_READ = 100;
const MAX_PATH_CHARS = 120;
const MAX_EXPECTATION_CHARS = 300;

/** These only sum up the errors of their subschemas. */
const SUMMARIES = new Set(["anyOf", "if", "propertyNames"]);

export function shorten(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars).toWellFormed()}…` : text;
}

function expectation({ keyword, params, schema, message = "" }: ErrorObject): string {
  const extra: unknown = params.additionalProperty ?? params.unevaluatedProperty;
  if (extra !== undefined) return `must not have the property ${JSON.stringify(extra)}`;
  switch (keyword) {
    case "required":
      return `must have the property ${JSON.stringify(params.missingProperty)}`;
    case "enum":
      return `must be one of ${JSON.stringify(schema)}`;
    case "const":
      return `must be ${JSON.stringify(schema)}`;
    case "uniqueItems":
      return "must not have the same item twice";
    case "false schema":
      return "must be absent";
    default:
      return message.replace("NOT", "not");
  }
}

function describe(error: ErrorObject, whole: string): string {
  const place = error.instancePath || whole;
  const subject = error.propertyName ? `the name ${JSON.stringify(error.propertyName)} in ${place}` : place;
  return `${shorten(subject, MAX_PATH_CHARS)} ${shorten(expectation(error), MAX_EXPECTATION_CHARS)}`;
}

/** Says in a few clauses where a value is wrong and what was expected there. `whole` names its top. */
export function describeErrors(errors: readonly ErrorObject[], whole: string): string {
  const read = errors.slice(0, MAX_READ).filter(({ keyword }) => !SUMMARIES.has(keyword));
  const clauses = [...new Set(read.map((error) => describe(error, whole)))];
  const more = clauses.length > MAX_SHOWN ? "; and more" : "";
  const choice = errors.at(-1)?.keyword === "anyOf" ? " Where the schema gives a choice, one form is enough." : "";
  return `${clauses.slice(0, MAX_SHOWN).join("; ")}${more}.${choice}`;
}
