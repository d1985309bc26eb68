import type { ErrorObject } from "ajv";

const MAX_SHOWN = 5;
/** Far more than are shown, since many repeat. */
const MAX_READ = 500;
const MAX_PATH_CHARS = 120;
const MAX_EXPECTATION_CHARS = 300;

/** The path of a fixed property, such as `kind`, that tells one form of a union from the others. It captures the form's. */
const TAG = /^(.*\/(?:any|one)Of\/\d+\/)properties\/[^/]+\/const$/;

export function shorten(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars).toWellFormed()}…` : text;
}

/** Whether it only sums up the errors of its subschemas. */
function isSummary({ keyword, params }: ErrorObject): boolean {
  return ["anyOf", "oneOf", "if", "propertyNames"].includes(keyword) && !params.passingSchemas;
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

/** Of a union's forms, the value was not meant for one whose tag it lacks, so that form's errors would only mislead. */
function withoutOtherForms(errors: readonly ErrorObject[]): readonly ErrorObject[] {
  const tags = errors.filter(({ schemaPath }) => TAG.test(schemaPath));
  const forms = tags.map(({ schemaPath, instancePath }) => ({
    form: schemaPath.replace(TAG, "$1"),
    value: instancePath.slice(0, instancePath.lastIndexOf("/") + 1),
  }));
  const meant = errors.filter(
    ({ schemaPath, instancePath }) =>
      !forms.some(({ form, value }) => schemaPath.startsWith(form) && `${instancePath}/`.startsWith(value)),
  );
  const [deepest] = tags.toSorted((a, b) => b.instancePath.length - a.instancePath.length);
  if (meant.length > 0 || !deepest) return meant;
  // The tag itself is wrong.
  const allowed = tags.filter(({ instancePath }) => instancePath === deepest.instancePath).map(({ schema }) => schema);
  return [{ ...deepest, keyword: "enum", schema: [...new Set(allowed)] }];
}

/** Says in a few clauses where a value is wrong and what was expected there. `whole` names its top. */
export function describeErrors(errors: readonly ErrorObject[], whole: string): string {
  const read = errors.slice(0, MAX_READ).filter((error) => !isSummary(error));
  const clauses = [...new Set(withoutOtherForms(read).map((error) => describe(error, whole)))];
  const more = clauses.length > MAX_SHOWN ? "; and more" : "";
  const choice =
    clauses.length > 1 && errors.at(-1)?.keyword.endsWith("Of")
      ? " Where the schema gives a choice, one form is enough."
      : "";
  return `${clauses.slice(0, MAX_SHOWN).join("; ")}${more}.${choice}`;
}
