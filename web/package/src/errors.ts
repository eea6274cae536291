import type { STATUSES } from "./bindings.js";

export type Status = (typeof STATUSES)[number];

/** An engine error. `line` and `column` are set if it refers to a position in the scene text. */
export class RunnelError extends Error {
  override readonly name = "RunnelError";
  readonly line?: number;
  readonly column?: number;

  constructor(
    readonly status: Status,
    message: string,
    source?: string,
  ) {
    super(message);
    if (source === undefined || !message.startsWith(source)) return;
    const location = /^:(\d+):(\d+): /.exec(message.slice(source.length));
    if (location) [this.line, this.column] = [Number(location[1]), Number(location[2])];
  }
}

export function throwInvalid(message: string): never {
  throw new RunnelError("invalid", message);
}
