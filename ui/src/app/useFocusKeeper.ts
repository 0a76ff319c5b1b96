import { useEffect } from "react";
import { isModalOpen } from "@/lib/useShortcut";

/** Where the keyboard goes when what had it is gone, nearest first. */
const REGIONS = [".transcript", ".session-list", "main"];
/** A dialog or a menu that closes gives the keyboard back by itself, a moment later. */
const GRACE_MS = 50;

/** Keeps the keyboard in the window's content when the element that has it is removed. */
export function useFocusKeeper() {
  useEffect(() => {
    let focused: Element | undefined;
    let region: string | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;

    function onFocus({ target }: FocusEvent) {
      if (!(target instanceof Element)) return;
      focused = target;
      if (target.closest("#root")) region = regionOf(target);
    }

    function recover() {
      timer = undefined;
      if (focused?.isConnected || document.activeElement !== document.body || isModalOpen()) return;
      const selectors = region ? [region, ...REGIONS] : REGIONS;
      const next = selectors.map((it) => document.querySelector<HTMLElement>(it)).find(Boolean);
      if (!next) return;
      if (!next.hasAttribute("tabindex")) next.tabIndex = -1;
      next.focus({ preventScroll: true });
    }

    const removals = new MutationObserver(() => {
      if (focused?.isConnected === false) timer ??= setTimeout(recover, GRACE_MS);
    });
    removals.observe(document.body, { childList: true, subtree: true });
    document.addEventListener("focusin", onFocus);
    return () => {
      removals.disconnect();
      document.removeEventListener("focusin", onFocus);
      clearTimeout(timer);
    };
  }, []);
}

function regionOf(element: Element): string {
  return element.closest(".reader") ? ".transcript" : ".session-list";
}
