import * as Popover from "@radix-ui/react-popover";
import { useQuery } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Details } from "@/api/generated/Details";
import { outlineQuery } from "@/api/queries";
import { LIST_STEPS } from "@/lib/keys";

const MOST_TICKS = 20;
const ROW_HEIGHT = 30;

interface Props {
  details: Details;
  current: number | undefined;
  onJump: (turn: number) => void;
}

/** A rail that shows how far along the reader is, and opens into a list of prompts. */
export function Outline({ details, current, onJump }: Props) {
  const { t } = useTranslation();
  const [open, setOpen] = useState(false);
  const { turns } = details.session;
  if (turns < 2) return null;
  const index = Math.max(1, Math.min(turns, current ?? turns)) - 1;
  const ticks = Math.min(turns, MOST_TICKS);
  const lit = Math.floor((index * ticks) / turns);

  function jump(turn: number) {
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
          <TurnList details={details} start={index} onJump={jump} />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

function TurnList({ details, start, onJump }: Omit<Props, "current"> & { start: number }) {
  const { t } = useTranslation();
  const { turns } = details.session;
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [active, setActive] = useState(start);
  const virtual = useVirtualizer({
    count: turns,
    getScrollElement: () => list.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
  });
  useEffect(() => virtual.scrollToIndex(active), [virtual, active]);

  function onKeyDown(event: KeyboardEvent) {
    const distance = LIST_STEPS[event.key];
    if (distance) setActive(Math.max(0, Math.min(turns - 1, active + distance)));
    else if (event.key === "Enter") onJump(active + 1);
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
        {virtual.getVirtualItems().map(({ index, start: top }) => (
          <button
            key={index}
            id={id + index}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={index === active}
            style={{ top, height: ROW_HEIGHT }}
            onClick={() => onJump(index + 1)}
          >
            <small>{index + 1}</small>
            <Prompt details={details} turn={index + 1} />
          </button>
        ))}
      </div>
    </div>
  );
}

function Prompt({ details, turn }: { details: Details; turn: number }) {
  const { t } = useTranslation();
  const { data, isPending } = useQuery(outlineQuery(details, turn));
  const prompt = data?.find((each) => each.turn === turn)?.prompt;
  return <span className="clip">{!isPending && (prompt || t("transcript.turn", { turn }))}</span>;
}
