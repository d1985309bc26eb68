import { type Approvals, type Cancel, CLOSED_APPROVAL_MS } from "@herdcall/core";
import type { Bus } from "@herdcall/core";
import { Approval, ApprovalEvent, ApprovalOutcome } from "@herdcall/protocol";
import { z } from "zod";
import { decodeJson, encodeJson } from "../wire/json.ts";
import type { Blobs } from "./blobs.ts";
import { firstWrite } from "./write-once.ts";

const Closed = z.object({ outcome: ApprovalOutcome });

export function natsApprovals(blobs: Blobs, bus: Bus): Approvals {
  const { stream, prefix } = blobs;
  return {
    async open(approval) {
      const result = await stream.write(firstWrite(`${prefix}approval.${approval.approvalId}`, approval));
      if (result.type === "committed") bus.publish("approval", { type: "requested", approval });
    },
    async close(approvalId, outcome) {
      const headers = { "Nats-TTL": String(CLOSED_APPROVAL_MS / 1000) };
      await stream.put({ subject: `${prefix}approval.${approvalId}`, body: encodeJson({ outcome }), headers });
      bus.publish("approval", { type: "closed", approvalId, outcome });
    },
    async outcomeOf(approvalId) {
      return Closed.safeParse(decodeJson((await stream.last(`${prefix}approval.${approvalId}`))?.data)).data?.outcome;
    },
    async *list() {
      for await (const { data } of stream.scan(`${prefix}approval.*`, 0)) {
        const approval = Approval.safeParse(decodeJson(data)).data;
        if (approval) yield approval;
      }
    },
    watch: (onChange): Cancel => bus.subscribe("approval", (body) => onChange(ApprovalEvent.parse(body))),
  };
}
