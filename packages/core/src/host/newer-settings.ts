// While a config change rolls through a cluster, any node may be the one to decide on an agent or a model that only the
// nodes restarted so far know. So before it refuses one, a node asks those that started after it.
import { addresses, type AgentId } from "@herdcall/protocol";
import { z } from "zod";
import { ASK_TIMEOUT_MS } from "../api/router.ts";
import type { AgentSettings, ModelFacts, Settings } from "../common/settings.ts";
import type { Cancel } from "../ports/index.ts";
import { hasAgentAndModel } from "../session/policy/models.ts";
import type { HostOptions } from "./options.ts";

const REMEMBERED_NODES = 16;

const NodeId = z.string().regex(/^[\w-]{1,128}$/);
const Request = z.object({ agentId: z.string(), model: z.string().optional() });

/** Settings as JSON. They hold no secret. */
interface Lent extends Pick<Settings, "subagents"> {
  readonly agents: readonly AgentSettings[];
  /** The model that was asked about and those of the agents, each under the name that it was looked up by. */
  readonly models: readonly (readonly [string, ModelFacts | null])[];
}

export class NewerSettings {
  readonly #ports: Pick<HostOptions, "bus" | "nodeId" | "settings">;
  /** Newest first. */
  #laterNodes: string[] = [];

  constructor(ports: Pick<HostOptions, "bus" | "nodeId" | "settings">) {
    this.#ports = ports;
  }

  /** Tells the other nodes of this one, and begins to answer them. */
  serve(): Cancel[] {
    const { bus, nodeId } = this.#ports;
    const cancels = [
      bus.serve(addresses.settings(nodeId), (body) => Promise.resolve(this.#lend(body))),
      bus.subscribe(addresses.started, (body) => {
        const { data: started = nodeId } = NodeId.safeParse(body);
        if (started !== nodeId) this.#laterNodes = [started, ...this.#laterNodes].slice(0, REMEMBERED_NODES);
      }),
    ];
    bus.publish(addresses.started, nodeId);
    return cancels;
  }

  /** The settings of a later node that has the agent, and lets it use the model. */
  async find(agentId: AgentId, model: string | undefined): Promise<Settings | undefined> {
    const { bus, settings } = this.#ports;
    const responses = await Promise.all(
      this.#laterNodes.map((node) => bus.request(addresses.settings(node), { agentId, model }, ASK_TIMEOUT_MS)),
    );
    const [lent] = responses.flatMap((response) => (response.type === "reply" && (response.body as Lent | null)) || []);
    if (!lent) return undefined;
    const models = new Map(lent.models);
    return {
      ...settings,
      agents: new Map(lent.agents.map((agent) => [agent.id, agent])),
      subagents: lent.subagents,
      findModel: (name) => models.get(name) ?? settings.findModel(name),
    };
  }

  #lend(body: unknown): Lent | null {
    const { settings } = this.#ports;
    const { data: asked } = Request.safeParse(body);
    if (!asked || !hasAgentAndModel(settings, asked.agentId, asked.model)) return null;
    const agents = [...settings.agents.values()];
    const choices = [settings.subagents.model, ...agents.flatMap(({ model, subagents }) => [model, subagents.model])];
    const names = choices.flatMap((choice) => (choice ? [choice.primary, ...choice.fallbacks] : []));
    if (asked.model) names.push(asked.model, settings.findModel(asked.model)?.ref ?? asked.model);
    return {
      agents,
      subagents: settings.subagents,
      models: names.map((name) => [name, settings.findModel(name) ?? null]),
    };
  }
}
