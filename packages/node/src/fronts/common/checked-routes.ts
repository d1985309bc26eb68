import type { Routed, Sessions } from "@herdcall/core";
import { HerdcallError, Route } from "@herdcall/protocol";
import { intendedChannel } from "../../common/channel-names.ts";

/** Only a misspelt channel is refused. A webhook or account that this node lacks may be in another node's config. */
function checked<Options extends Routed>(options: Options | undefined): Options | undefined {
  const channel = Route.safeParse(options?.route).data?.channel;
  const intended = channel && intendedChannel(channel);
  if (!intended) return options;
  throw new HerdcallError(
    "invalid",
    `Invalid route.channel: there is no channel "${channel}". Did you mean "${intended}"?`,
  );
}

/** The sessions for a front whose callers write their own routes. */
export function withCheckedRoutes(sessions: Sessions): Sessions {
  return {
    message: async (key, text, options) => sessions.message(key, text, checked(options)),
    spawn: async (key, params, options) => sessions.spawn(key, params, checked(options)),
    steer: async (key, target, text, options) => sessions.steer(key, target, text, checked(options)),
    reply: sessions.reply.bind(sessions),
    stop: sessions.stop.bind(sessions),
    kill: sessions.kill.bind(sessions),
    delete: sessions.delete.bind(sessions),
    inspect: sessions.inspect.bind(sessions),
    list: sessions.list.bind(sessions),
    tree: sessions.tree.bind(sessions),
    find: sessions.find.bind(sessions),
    run: sessions.run.bind(sessions),
    history: sessions.history.bind(sessions),
    events: sessions.events.bind(sessions),
    runEvents: sessions.runEvents.bind(sessions),
  };
}
