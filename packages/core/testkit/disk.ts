import { HerdcallError } from "@herdcall/protocol";

export const STORE_FULL = "The store is full. Free some space, or raise its limit.";

/** The space that all of a cluster's records share. */
export class Disk {
  full = false;

  requireRoom(): void {
    if (this.full) throw new HerdcallError("store_full", STORE_FULL);
  }
}
