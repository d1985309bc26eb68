import { isDeepStrictEqual } from "node:util";
import type { ModelMessage, Tool, ToolApprovalConfiguration, ToolApprovalStatus, ToolSet } from "ai";
import type { CallSteps } from "./call-steps.ts";
import { toStored } from "./stored-value.ts";

export type Approvals = ToolApprovalConfiguration<ToolSet, unknown>;

interface ToolCall {
  readonly toolName: string;
  readonly toolCallId: string;
  readonly input: unknown;
}

interface RuleOptions {
  readonly toolCallId: string;
  readonly messages: ModelMessage[];
  readonly toolContext: unknown;
}

type Rule = (input: unknown, options: RuleOptions) => ToolApprovalStatus | PromiseLike<ToolApprovalStatus>;

/** A tool that yields its progress has its last value as its result. */
async function resultOf(returned: unknown): Promise<unknown> {
  if (typeof returned !== "object" || returned === null || !(Symbol.asyncIterator in returned)) return returned;
  let last: unknown;
  for await (last of returned as AsyncIterable<unknown>);
  return last;
}

/** As in the SDK, a tool's entry in `toolApproval` wins over its own `needsApproval`. */
function ruleOf({ needsApproval }: Tool, entry: Rule | ToolApprovalStatus): Rule | undefined {
  if (entry) return typeof entry === "function" ? entry : () => entry;
  if (!needsApproval) return undefined;
  return async (input, { toolCallId, messages, toolContext: context }) =>
    needsApproval === true || (await needsApproval(input, { toolCallId, messages, context }))
      ? "user-approval"
      : undefined;
}

/** Makes each tool call a step, and each request for a person's approval a `run.approval`. */
export function durableTools(
  steps: CallSteps,
  { tools = {}, toolApproval = {} }: { tools?: ToolSet; toolApproval?: Approvals },
  idempotent: readonly string[],
): { tools: ToolSet; toolApproval: Approvals } {
  /** By step id. A schema's default, such as the time, can make an input differ when the runner is called again. */
  const approvedInputs = new Map<string, unknown>();

  async function decide(
    { toolName, toolCallId, input }: ToolCall,
    rule: () => ReturnType<Rule>,
  ): Promise<ToolApprovalStatus> {
    const id = steps.toolCallId(toolName, toolCallId);
    // A rule may change its answer, and must not then let through a call that a person has denied.
    const checked = await steps.step(`${id}/check`, async () => ({ status: await rule(), input }), true);
    const { type, reason } =
      typeof checked.status === "object" ? checked.status : { type: checked.status, reason: undefined };
    if (type !== "user-approval") return checked.status;
    const shown = toStored(checked.input);
    approvedInputs.set(id, isDeepStrictEqual(shown, toStored(input)) ? input : checked.input);
    const isApproved = await steps.run.approval(id, { tool: toolName, input: shown, reason });
    return isApproved ? "approved" : { type: "denied", reason: "A person did not approve this call." };
  }

  function durableTool(name: string, tool: Tool): Tool {
    const execute = tool.execute?.bind(tool);
    if (!execute) return tool;
    return {
      ...tool,
      execute(given: unknown, options) {
        const id = steps.toolCallId(name, options.toolCallId);
        const input = approvedInputs.get(id) ?? given;
        const work = (): Promise<unknown> =>
          resultOf(execute(input, { ...options, abortSignal: steps.signal(options.abortSignal) }));
        // One approval is good for one try.
        return steps.step(id, work, idempotent.includes(name) && !approvedInputs.has(id));
      },
    };
  }

  function durableApprovals(): Approvals {
    if (typeof toolApproval === "function") return (options) => decide(options.toolCall, () => toolApproval(options));
    const entries = new Map(Object.entries(toolApproval as Record<string, Rule | ToolApprovalStatus>));
    const rules = Object.entries(tools).flatMap(([toolName, tool]): [string, Rule][] => {
      const rule = ruleOf(tool, entries.get(toolName));
      if (!rule) return [];
      return [
        [
          toolName,
          (input, options) => decide({ toolName, toolCallId: options.toolCallId, input }, () => rule(input, options)),
        ],
      ];
    });
    return Object.fromEntries([...entries, ...rules]);
  }

  return {
    tools: Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, durableTool(name, tool)])),
    toolApproval: durableApprovals(),
  };
}
