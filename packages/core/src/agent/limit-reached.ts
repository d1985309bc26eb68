/** Ends a run from deep inside a step. Its message names the limit, and becomes the announce's note. */
export class LimitReached extends Error {}
