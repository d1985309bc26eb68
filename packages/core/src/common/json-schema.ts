import { errorMessage, type OutputSchema } from "@herdcall/protocol";
import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import { LRUCache } from "lru-cache";

const compiled = new LRUCache<string, ValidateFunction>({
  max: 100,
  memoMethod: (json) => new Ajv2020({ strict: false, allErrors: true }).compile(JSON.parse(json) as OutputSchema),
});

/** Why the schema cannot be used, if it cannot. */
export function faultOf(schema: OutputSchema): string | undefined {
  try {
    compiled.memo(JSON.stringify(schema));
    return undefined;
  } catch (error) {
    return errorMessage(error);
  }
}

/** What is wrong with the value, in words for the model that wrote it. */
export function mismatchOf(schema: OutputSchema, value: unknown): string | undefined {
  const validate = compiled.memo(JSON.stringify(schema));
  if (validate(value)) return undefined;
  return validate.errors
    ?.slice(0, 5)
    .map(({ instancePath, message }) => `${instancePath || "/"} ${message}`)
    .join("; ");
}
