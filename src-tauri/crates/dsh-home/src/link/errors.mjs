// How the link fails: DSH exits on any uncaught error, so none may escape.

export class Refusal extends Error {
  /** @param {string} code @param {string} [message] */
  constructor(code, message = code) {
    super(message);
    this.code = code;
  }
}

/** @template T @param {() => T} action @returns {T | undefined} */
export function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}
