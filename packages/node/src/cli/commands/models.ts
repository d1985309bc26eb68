import { type AgentSettings, formatCost } from "@herdcall/core";
import { HerdcallError, normalizeAgentId } from "@herdcall/protocol";
import type { Check } from "../../adapters/models/check/findings.ts";
import { checkModel, type ModelReport } from "../../adapters/models/check/index.ts";
import { type Target, targetsOf } from "../../adapters/models/check/targets.ts";
import { checkModelAccess, createModels } from "../../adapters/models/index.ts";
import type { Config } from "../../config/types.ts";
import { configOf, quietLogger } from "../common/cluster.ts";
import type { JsonFlag, LocationFlags } from "../common/flags.ts";
import { count, note, oneLine, print, printJson, table, warn } from "../common/output.ts";

interface CheckFlags extends LocationFlags, JsonFlag {
  readonly agent?: string;
  readonly timeout: number;
}

const MAX_DETAIL_CHARS = 1000;
const STATUS: Record<Check["status"], string> = { ok: "ok", warning: "warning", failed: "FAILED", skipped: "skipped" };

export async function check(name: string | undefined, flags: CheckFlags): Promise<void> {
  const config = await configKnowing(name, flags);
  const targets = await choose(config, name, flags.agent);
  config.warnings.forEach(warn);
  if (!flags.json) note(`Calling ${[...new Set(targets.map(({ model }) => model))].join(", ")}.`);

  const models = createModels(config, quietLogger());
  const reports = await Promise.all(
    targets.map(async (target) => {
      const report = await checkModel(config, models, target, flags.timeout * 1000);
      // Printed as each one ends, so that a model that hangs holds up no other.
      if (flags.json) printJson(report);
      else print(`${describe(report)}\n`);
      return report;
    }),
  );
  if (reports.some(({ ok }) => !ok)) process.exitCode = 1;
  if (!flags.json) print(summarize(reports));
}

/** If neither the config nor the catalogue knows the model, the config is loaded again as if `--model` had named it. */
async function configKnowing(name: string | undefined, flags: LocationFlags): Promise<Config> {
  const config = await configOf(flags);
  return name === undefined || config.settings.findModel(name) ? config : configOf({ ...flags, model: name });
}

async function choose(config: Config, name: string | undefined, agent: string | undefined): Promise<Target[]> {
  const { settings } = config;
  const own = agentOf(config, agent === undefined ? settings.defaultAgent : normalizeAgentId(agent));
  const targets = await targetsOf(config, agent === undefined ? [...settings.agents.values()] : [own]);
  if (name === undefined) {
    // With no model to check, this throws the error that says how to name one.
    if (targets.length === 0) await checkModelAccess(config, own.id);
    return targets;
  }
  const model = settings.findModel(name)?.ref ?? name;
  const inUse = targets.filter((target) => target.model === model);
  return inUse.length > 0 ? inUse : [{ model, thinking: own.thinking, agents: [own.id] }];
}

function agentOf({ settings }: Config, id: string): AgentSettings {
  const agent = settings.agents.get(id);
  if (agent) return agent;
  const known = [...settings.agents.keys()].join(", ");
  throw new HerdcallError("invalid", `No agent "${id}" is configured. Use one of: ${known}.`);
}

function describe({ model, thinking, agents, checks }: ModelReport): string {
  const title = `${model}${thinking ? `, thinking ${thinking}` : ""}, for ${agents.join(", ")}`;
  const rows = checks.map(({ name, status, detail }) => [STATUS[status], name, oneLine(detail, MAX_DETAIL_CHARS)]);
  return `${oneLine(title, MAX_DETAIL_CHARS)}\n${table(rows)}`;
}

function summarize(reports: readonly ModelReport[]): string {
  const passed = `${reports.filter(({ ok }) => ok).length} of ${count(reports.length, "model")} passed.`;
  const costs = reports.flatMap(({ costUsd }) => costUsd ?? []);
  if (costs.length === 0) return passed;
  const total = formatCost(costs.reduce((sum, cost) => sum + cost));
  return `${passed} The calls cost ${costs.length < reports.length ? "at least " : ""}${total}.`;
}
