import { useVirtualizer } from "@tanstack/react-virtual";
import {
  type KeyboardEvent,
  type MouseEvent,
  type RefObject,
  useCallback,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
} from "react";
import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { useView } from "@/app/view";
import { ContextMenu } from "@/components/Menu";
import { actionMenu, runAction } from "@/features/changes/actions";
import type { Row } from "@/features/search/results";
import { hasCommandKey, LIST_STEPS } from "@/lib/keys";
import { useNow } from "@/lib/useNow";
import { followPress } from "./drag";
import { rowElementId, rowHeight, SessionRow } from "./SessionRow";
import { everything, extended, only, type Selection, step, toggled } from "./selection";

const select = (selection: Selection) => useView.setState({ selection });

interface Props {
  ref: RefObject<HTMLDivElement | null>;
  rows: Row[];
  /** They are search results. */
  found: boolean;
  /** Selects one row alone, to be read from one of its excerpts. */
  onOpen: (id: string, excerpt?: number) => void;
  /** Includes selected sessions that are not among the rows. */
  selected: Session[];
}

export function SessionList({ ref, rows, found, selected, onOpen }: Props) {
  const { t } = useTranslation();
  const now = useNow();
  const selection = useView((view) => view.selection);
  const order = useMemo(() => rows.map(({ id }) => id), [rows]);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => ref.current,
    estimateSize: (index) => rowHeight(rows[index]),
    // A new function here is what has the heights worked out again.
    getItemKey: useCallback((index: number) => rows[index]?.id ?? index, [rows]),
    overscan: 8,
  });

  const cursorIndex = useRef(0);
  useEffect(() => {
    const index = rows.findIndex(({ id }) => id === selection.cursor);
    if (index >= 0) cursorIndex.current = index;
  }, [rows, selection.cursor]);

  const reveal = useEffectEvent((id: string) => {
    if (order.includes(id)) virtual.scrollToIndex(order.indexOf(id));
  });
  useEffect(() => {
    return useView.subscribe(({ selection: { cursor } }, previous) => {
      if (cursor && cursor !== previous.selection.cursor) reveal(cursor);
    });
  }, []);

  function rowAt({ target }: MouseEvent): Row | undefined {
    const row = target instanceof Element && target.closest("[role=option]");
    return row ? rows[Number(row.getAttribute("aria-posinset")) - 1] : undefined;
  }

  function onClick(event: MouseEvent) {
    const id = rowAt(event)?.id;
    if (!id) return;
    if (event.shiftKey) select(extended(selection, id, order));
    else if (hasCommandKey(event)) select(toggled(selection, id));
    else onOpen(id, excerptAt(event));
  }

  function onPointerDown(event: MouseEvent) {
    const row = rowAt(event)?.session;
    if (row && event.button === 0) followPress(event, selection.ids.has(row.id) ? selected : [row]);
  }

  function onContextMenu(event: MouseEvent) {
    const row = rowAt(event);
    if (row && !row.session) event.preventDefault();
    else if (row && !selection.ids.has(row.id)) select(only(row.id));
    else if (selected.length === 0) event.preventDefault();
  }

  function onKeyDown(event: KeyboardEvent) {
    const { key, shiftKey } = event;
    const distance = LIST_STEPS[key];
    const next = distance && step(selection, distance, order, cursorIndex.current);
    const { cursor } = selection;
    if (next && hasCommandKey(event)) select({ ...selection, cursor: next });
    else if (next && shiftKey) select(extended(selection, next, order));
    else if (next) onOpen(next);
    else if (key === " " && cursor) select(toggled(selection, cursor));
    else if (key === "a" && hasCommandKey(event)) select(everything(selection, order));
    else if (key === "Escape") select(everything(selection, []));
    else if (key === "Enter") document.querySelector<HTMLElement>(".transcript")?.focus();
    else if (key === "F2" && selected.length === 1) runAction("rename", selected);
    else if (key === "Delete" || (key === "Backspace" && hasCommandKey(event))) {
      if (!event.repeat) runAction(shiftKey ? "delete-permanently" : "delete", selected);
    } else return;
    event.preventDefault();
  }

  return (
    <ContextMenu groups={() => actionMenu(selected)}>
      <div
        ref={ref}
        className="session-list"
        role="listbox"
        aria-label={t("list.label")}
        aria-multiselectable
        aria-activedescendant={selection.cursor ? rowElementId(selection.cursor) : undefined}
        tabIndex={0}
        onClick={onClick}
        onPointerDown={onPointerDown}
        onContextMenu={onContextMenu}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ index, start }) => {
            const row = rows[index];
            return (
              row && (
                <SessionRow
                  key={row.id}
                  row={row}
                  index={index}
                  top={start}
                  found={found}
                  total={rows.length}
                  now={now}
                  selected={selection.ids.has(row.id)}
                  current={selection.cursor === row.id}
                />
              )
            );
          })}
        </div>
      </div>
    </ContextMenu>
  );
}

function excerptAt({ target }: MouseEvent): number {
  const line = target instanceof Element ? target.closest("[data-excerpt]") : null;
  return Number(line?.getAttribute("data-excerpt") ?? 0);
}
