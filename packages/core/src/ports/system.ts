export type Cancel = () => void;

export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** The callback never runs before the promise callbacks that are due. */
  after(delayMs: number, callback: () => void): Cancel;
}

export interface Ids {
  /** `length` random characters of a-z and 0-9. */
  token(length: number): string;
  uuid(): string;
  /** In [0, 1). */
  random(): number;
}

type LogFn = (fields: object, message: string) => void;

/** The part of pino that core uses. */
export interface Logger {
  debug: LogFn;
  info: LogFn;
  warn: LogFn;
  error: LogFn;
}

export interface System {
  readonly clock: Clock;
  readonly ids: Ids;
  readonly log: Logger;
}
