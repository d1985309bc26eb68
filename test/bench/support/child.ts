// Calls between a process and one that it forked. Neither outlives the benchmark.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";

type Methods = Record<string, (...args: never[]) => unknown>;
type Call = { readonly id: number; readonly method: string; readonly args: never[] };
type Report = { readonly id: number; readonly value?: unknown } | { readonly notice: string };

export interface Child<Served extends Methods> extends AsyncDisposable {
  readonly pid: number;
  /** Rejects if the process ends first, as it does when a method throws. */
  call<Name extends keyof Served & string>(
    method: Name,
    ...args: Parameters<Served[Name]>
  ): Promise<Awaited<ReturnType<Served[Name]>>>;
}

/** Forks a module that calls `serve`. Disposing of it is a `kill -9`. */
export function forkChild<Served extends Methods>(module: URL, onNotice?: (notice: string) => void): Child<Served> {
  const child: ChildProcess = fork(module, { stdio: ["ignore", 2, 2, "ipc"], execArgv: ["--expose-gc"] });
  const exited = once(child, "exit");
  const answers = new Map<number, (value: never) => void>();
  let calls = 0;
  child.on("message", (report: Report) => {
    if ("notice" in report) return onNotice?.(report.notice);
    answers.get(report.id)?.(report.value as never);
    answers.delete(report.id);
  });
  return {
    pid: child.pid ?? Number.NaN,
    call: (method, ...args) =>
      new Promise((resolve, reject) => {
        answers.set(++calls, resolve);
        child.send({ id: calls, method, args });
        exited.then(() => reject(new Error(`${module.pathname} ended during ${method}.`)), reject);
      }),
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

export function serve(methods: Methods): void {
  process.on("disconnect", () => process.exit());
  process.on("message", ({ id, method, args }: Call) => {
    // Left unhandled, a failure prints its stack and ends this process.
    void Promise.resolve(methods[method]?.(...args)).then((value) => process.send?.({ id, value }));
  });
}

export function notifyParent(notice: string): void {
  process.send?.({ notice });
}
