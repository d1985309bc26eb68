import type { Approval, ApprovalEvent, ApprovalOutcome } from "@herdcall/protocol";
import type { Approvals } from "../src/ports/index.ts";
import type { Disk } from "./disk.ts";
import { encode } from "./json.ts";
import type { Link } from "./link.ts";
import { Topics } from "./topics.ts";

export class MemoryApprovals {
  readonly open = new Map<string, Approval>();
  readonly #closed = new Map<string, ApprovalOutcome>();
  readonly #watchers = new Topics<(event: ApprovalEvent) => void>();
  readonly #disk: Disk;

  constructor(disk: Disk) {
    this.#disk = disk;
  }

  connect(link: Link): Approvals {
    const list = (): Promise<Approval[]> => link.call("approvals.list", () => encode([...this.open.values()])());
    return {
      open: (approval) => {
        const copy = encode(approval);
        return link.call("approvals.open", () => {
          if (this.open.has(approval.approvalId) || this.#closed.has(approval.approvalId)) return;
          this.#disk.requireRoom();
          this.open.set(approval.approvalId, copy());
          this.#tell({ type: "requested", approval: copy() });
        });
      },
      close: (approvalId, outcome) =>
        link.call("approvals.close", () => {
          this.#disk.requireRoom();
          this.open.delete(approvalId);
          this.#closed.set(approvalId, outcome);
          this.#tell({ type: "closed", approvalId, outcome });
        }),
      outcomeOf: (approvalId) => link.call("approvals.outcomeOf", () => this.#closed.get(approvalId)),
      async *list() {
        yield* await list();
      },
      watch: (onChange) => this.#watchers.add("", link, onChange),
    };
  }

  #tell(event: ApprovalEvent): void {
    this.#watchers.broadcast("approvals.watch", "", (handler) => handler(event));
  }
}
