import "./resizer.css";
import {
  type KeyboardEvent,
  type PointerEvent,
  useLayoutEffect,
  useRef,
  useSyncExternalStore,
} from "react";
import { useTranslation } from "react-i18next";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { clamp, fitPanes, type Pane, type Wanted } from "./widths";

const KEY_STEPS: Record<string, number> = {
  ArrowLeft: -16,
  ArrowRight: 16,
  Home: -Infinity,
  End: Infinity,
};

const useWanted = create(persist((): Wanted => ({}), { name: "pane-widths", version: 1 }));

/** The right edge of a pane, to drag or to move with the arrow keys. A double click resets it. */
export function Resizer({ pane }: { pane: Pane }) {
  const { t } = useTranslation();
  const { now, min, max } = useWidths()[pane];
  const grip = useRef(0);
  const resize = (width: number) => useWanted.setState({ [pane]: clamp(width, min, max) });

  function onPointerDown(event: PointerEvent<HTMLElement>) {
    if (event.button !== 0) return;
    event.currentTarget.focus();
    grip.current = event.clientX - now;
    event.currentTarget.setPointerCapture(event.pointerId);
  }

  function onPointerMove({ currentTarget, pointerId, clientX }: PointerEvent) {
    if (currentTarget.hasPointerCapture(pointerId)) resize(clientX - grip.current);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = KEY_STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    resize(now + step);
  }

  return (
    <hr
      className="resizer"
      data-pane={pane}
      tabIndex={0}
      aria-label={t(`panes.${pane}`)}
      aria-orientation="vertical"
      aria-valuenow={now}
      aria-valuemin={min}
      aria-valuemax={max}
      onPointerDown={onPointerDown}
      onPointerMove={onPointerMove}
      // The drag would also select the text that it crosses.
      onMouseDown={(event) => event.preventDefault()}
      onKeyDown={onKeyDown}
      onDoubleClick={() => useWanted.setState({ [pane]: undefined })}
    />
  );
}

/** Also hands both widths to the style sheets. */
function useWidths() {
  const widths = fitPanes(
    useWanted(),
    useSyncExternalStore(watchWindow, () => innerWidth),
  );
  const { sidebar, list } = widths;
  useLayoutEffect(() => {
    const { style } = document.documentElement;
    style.setProperty("--sidebar-width", `${sidebar.now}px`);
    style.setProperty("--list-width", `${list.now}px`);
  }, [sidebar.now, list.now]);
  return widths;
}

function watchWindow(onResize: () => void) {
  window.addEventListener("resize", onResize);
  return () => window.removeEventListener("resize", onResize);
}
