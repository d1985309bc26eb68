import { type ModelScript, type ModelServer, startModelServer } from "../../support/model-server.ts";

/** A scripted model on loopback, which nodes reach through their real provider client. */
export async function startProvider(script: ModelScript): Promise<ModelServer & AsyncDisposable> {
  const server = await startModelServer(script);
  return Object.assign(server, { [Symbol.asyncDispose]: () => server.close() });
}
