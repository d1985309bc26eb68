import { randomInt } from "node:crypto";
import { createServer } from "node:net";

/** A free loopback port: `preferred` if possible, else one below the range that outgoing connections draw from. */
export async function freePort(preferred?: number): Promise<number> {
  let port = preferred ?? randomInt(10_000, 32_768);
  while (!(await isFree(port))) port = randomInt(10_000, 32_768);
  return port;
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const probe = createServer((socket) => socket.destroy());
    probe.once("error", (error: NodeJS.ErrnoException) =>
      error.code === "EADDRINUSE" ? resolve(false) : reject(error),
    );
    probe.listen(port, "127.0.0.1", () => probe.close(() => resolve(true)));
  });
}
