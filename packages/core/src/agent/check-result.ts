import { type AssistantMessage, textOf, toolCallsOf } from "@herdcall/protocol";
import { type Checked, checkReply } from "../common/typed-result.ts";
import type { RunningSession } from "../session/state/session.ts";

/** Checks a reply against the run's `outputSchema`, if there is one and the reply could be final. */
export function checkResult({ run }: RunningSession, message: AssistantMessage): Promise<Checked> | undefined {
  const schema = run?.spec.outputSchema;
  const couldBeFinal = message.stopReason !== "length" && toolCallsOf(message).length === 0;
  return schema && couldBeFinal ? checkReply(schema, textOf(message)) : undefined;
}
