import { findNatsServer } from "../../nats-server/index.ts";
import { print, serverNotes } from "../output.ts";

export async function natsServerPath(): Promise<void> {
  print(await findNatsServer({ log: serverNotes }));
}
