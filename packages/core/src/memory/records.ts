import type { Announce, RunId, SessionKey, Transcript, TurnUsage } from "@herdcall/protocol";
import type { Announces, Archive } from "../ports/index.ts";
import type { Disk } from "./disk.ts";
import { encode } from "./json.ts";
import type { Link } from "./link.ts";
import { Topics } from "./topics.ts";

export class MemoryAnnounces {
  readonly announces = new Map<RunId, Announce>();
  readonly usage = new Map<string, TurnUsage>();
  readonly #watchers = new Topics<(announce: Announce) => void>();
  readonly #disk: Disk;
  readonly #onAnnounce: ((announce: Announce) => void) | undefined;

  constructor(disk: Disk, onAnnounce?: (announce: Announce) => void) {
    this.#disk = disk;
    this.#onAnnounce = onAnnounce;
  }

  connect(link: Link): Announces {
    return {
      store: (announce) => {
        const copy = encode(announce);
        return link.call("announces.store", () => {
          if (this.announces.has(announce.runId)) return;
          this.#disk.requireRoom();
          this.announces.set(announce.runId, copy());
          this.#onAnnounce?.(copy());
          this.#watchers.broadcast("announces.watch", announce.requesterSessionKey, (handler) => handler(copy()));
        });
      },
      storeUsage: (usage) => {
        const copy = encode(usage);
        return link.call("announces.storeUsage", () => {
          if (this.usage.has(usage.turnId)) return;
          this.#disk.requireRoom();
          this.usage.set(usage.turnId, copy());
        });
      },
      get: (runId) => link.call("announces.get", () => encode(this.announces.get(runId))()),
      watch: (requester, onAnnounce) => this.#watchers.add(requester, link, onAnnounce),
    };
  }
}

export class MemoryArchive {
  readonly transcripts = new Map<SessionKey, Transcript[]>();
  readonly #disk: Disk;

  constructor(disk: Disk) {
    this.#disk = disk;
  }

  connect(link: Link): Archive {
    return {
      save: (transcript) => {
        const copy = encode(transcript);
        return link.call("archive.save", () => this.#save(copy()));
      },
      load: (key) => link.call("archive.load", () => encode(this.transcripts.get(key) ?? [])()),
      erase: (key) => link.call("archive.erase", () => void this.transcripts.delete(key)),
    };
  }

  #save(transcript: Transcript): void {
    const saved = this.transcripts.get(transcript.sessionKey) ?? [];
    if (saved.some(({ sessionId }) => sessionId === transcript.sessionId)) return;
    this.#disk.requireRoom();
    this.transcripts.set(transcript.sessionKey, [...saved, transcript]);
  }
}
