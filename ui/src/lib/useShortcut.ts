import { useEffect, useEffectEvent } from "react";
import { hasCommandKey, isTyping } from "./keys";

export function isModalOpen(): boolean {
  return document.querySelector("[role=dialog], [role=menu]") !== null;
}

/** Handles Ctrl or ⌘ with `key`, unless a dialog or menu has the keyboard. */
export function useShortcut(key: string, handle: () => void) {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== key || !hasCommandKey(event) || event.shiftKey || event.altKey) return;
    if (event.repeat || isModalOpen()) return;
    // A text field has an undo of its own.
    if (key === "z" && isTyping(event)) return;
    // The menu bar has the same keys, and would act on them once more.
    event.preventDefault();
    handle();
  });
  useEffect(() => {
    window.addEventListener("keydown", onKeyDown);
    return () => window.removeEventListener("keydown", onKeyDown);
  }, []);
}
