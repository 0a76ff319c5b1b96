import { useEffect, useEffectEvent } from "react";
import { hasCommandKey } from "./keys";

/** Handles Ctrl or ⌘ with `key`, unless a dialog or menu has the keyboard. */
export function useShortcut(key: string, handle: (event: KeyboardEvent) => void) {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== key || !hasCommandKey(event) || event.shiftKey || event.altKey) return;
    if (event.repeat || document.querySelector("[role=dialog], [role=menu]")) return;
    handle(event);
  });
  useEffect(() => {
    window.addEventListener("keydown", onKeyDown);
    return () => window.removeEventListener("keydown", onKeyDown);
  }, []);
}
