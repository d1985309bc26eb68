import type { Logger } from "@herdcall/core";
import { Announce, TurnUsage } from "@herdcall/protocol";
import { Api } from "./api.ts";
import { Blobs } from "./blobs.ts";
import { NatsBus } from "./bus.ts";
import { Connection } from "./connection.ts";
import { Consumers } from "./consumers.ts";
import { dial } from "./dial.ts";
import { NatsFeed } from "./feed.ts";
import { Inbox } from "./inbox.ts";
import { NatsJournal } from "./journal.ts";
import { readLogs } from "./logs.ts";
import { join } from "./membership.ts";
import { checkNamespace, readerInbox } from "./names.ts";
import { applySettings } from "./provision.ts";
import { NatsAnnounces, NatsArchive } from "./records.ts";
import { sharedValues } from "./shared-values.ts";
import { clusterStatus } from "./status.ts";
import type { Backend, NatsTarget } from "./types.ts";

export interface BackendOptions {
  readonly target: NatsTarget;
  readonly namespace: string;
  readonly log: Logger;
  /** The connection's name in the server's monitoring. */
  readonly name?: string;
}

/** Connects to NATS. It makes no request yet, so it works with any login and before the namespace is set up. */
export async function connectBackend({ target, namespace, log, name = "herdcall" }: BackendOptions): Promise<Backend> {
  checkNamespace(namespace);
  const connection = new Connection(await dial(target, name), log);
  const api = new Api(new Inbox(connection, "_INBOX"), namespace);
  const blobs = new Blobs(api);
  const values = sharedValues(blobs);
  const consumers = new Consumers(api);
  const journal = new NatsJournal(api, blobs, consumers);
  const readerApi = new Api(new Inbox(connection, readerInbox(namespace)), namespace);
  const readerBlobs = new Blobs(readerApi);

  return {
    namespace,
    journal,
    bus: new NatsBus(api, blobs),
    announces: new NatsAnnounces(api, blobs),
    archive: new NatsArchive(api, blobs),
    announceFeed: new NatsFeed(readerApi, readerBlobs, "announces", Announce),
    usageFeed: new NatsFeed(readerApi, readerBlobs, "usage", TurnUsage),
    values,
    join: (status, settings, agents) => join({ api, blobs, consumers, journal }, status, settings, agents),
    apply: (settings) => applySettings(api, consumers, settings),
    status: () => clusterStatus(api, consumers, journal, values),
    readLogs: (window) => readLogs(api, blobs, consumers, window),
    connected: () => connection.up,
    close: () => connection.close(),
  };
}
