import * as Popover from "@radix-ui/react-popover";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import type { OutlineTurn } from "@/api/generated/OutlineTurn";
import { LIST_STEPS } from "@/lib/keys";

const MOST_TICKS = 20;
const ROW_HEIGHT = 30;

interface Props {
  turns: OutlineTurn[];
  current: number | undefined;
  onJump: (turn: OutlineTurn) => void;
}

/** A rail that shows how far along the reader is, and opens into a list of prompts. */
export function Outline({ turns, current, onJump }: Props) {
  const { t } = useTranslation();
  const [open, setOpen] = useState(false);
  if (turns.length < 2) return null;
  const index = Math.max(
    0,
    turns.findLastIndex(({ turn }) => turn <= (current ?? Infinity)),
  );
  const ticks = Math.min(turns.length, MOST_TICKS);
  const lit = Math.floor((index * ticks) / turns.length);

  function jump(turn: OutlineTurn) {
    setOpen(false);
    onJump(turn);
  }

  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger
        className="outline-rail"
        aria-label={t("transcript.outline")}
        title={t("transcript.outline")}
      >
        {[...Array(ticks).keys()].map((tick) => (
          <i key={tick} data-lit={tick === lit || undefined} />
        ))}
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="menu"
          side="left"
          align="start"
          collisionPadding={12}
          aria-label={t("transcript.outline")}
        >
          <TurnList turns={turns} start={index} onJump={jump} />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

function TurnList({ turns, start, onJump }: Omit<Props, "current"> & { start: number }) {
  const { t } = useTranslation();
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [active, setActive] = useState(start);
  const virtual = useVirtualizer({
    count: turns.length,
    getScrollElement: () => list.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
  });
  useEffect(() => virtual.scrollToIndex(active), [virtual, active]);

  function onKeyDown(event: KeyboardEvent) {
    const distance = LIST_STEPS[event.key];
    if (distance) setActive(Math.max(0, Math.min(turns.length - 1, active + distance)));
    else if (event.key === "Enter" && turns[active]) onJump(turns[active]);
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={list}
      className="outline-list"
      role="listbox"
      aria-label={t("transcript.outline")}
      aria-activedescendant={id + active}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: virtual.getTotalSize() }}>
        {virtual.getVirtualItems().map(({ index, start: top }) => {
          const turn = turns[index];
          return (
            turn && (
              <button
                key={index}
                id={id + index}
                type="button"
                role="option"
                tabIndex={-1}
                aria-selected={index === active}
                style={{ top, height: ROW_HEIGHT }}
                onClick={() => onJump(turn)}
              >
                <small>{turn.turn}</small>
                <span className="clip">
                  {turn.prompt || t("transcript.turn", { turn: turn.turn })}
                </span>
              </button>
            )
          );
        })}
      </div>
    </div>
  );
}
