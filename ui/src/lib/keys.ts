const isMac = /Mac/.test(globalThis.navigator?.userAgent ?? "");

export const COMMAND_KEY = isMac ? "⌘" : "Ctrl";

export function hasCommandKey(event: { ctrlKey: boolean; metaKey: boolean }): boolean {
  return isMac ? event.metaKey : event.ctrlKey;
}

/** WebKit ends a composition before the key that ended it arrives, which leaves only code 229. */
export function isComposing(event: Pick<KeyboardEvent, "isComposing" | "keyCode">): boolean {
  return event.isComposing || event.keyCode === 229;
}

export function isTyping({ target }: Event): boolean {
  if (target instanceof HTMLTextAreaElement) return true;
  return target instanceof HTMLInputElement && target.type === "text";
}

/** How many rows each key moves through a list. */
export const LIST_STEPS: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -10,
  PageDown: 10,
  Home: -Infinity,
  End: Infinity,
};
