import { useQuery } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import {
  type KeyboardEvent,
  type MouseEvent,
  type RefObject,
  useCallback,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from "react";
import { useTranslation } from "react-i18next";
import { byIds } from "@/api/list";
import { overviewQuery, queryClient, startupQuery } from "@/api/queries";
import { useView } from "@/app/view";
import { ContextMenu } from "@/components/Menu";
import { showFailure } from "@/components/toasts";
import { actionMenu, runAction } from "@/features/changes/actions";
import type { Chosen } from "@/features/changes/chosen";
import { hasCommandKey, LIST_STEPS } from "@/lib/keys";
import { useNow } from "@/lib/useNow";
import { groupStartingAt, useGroupStarts } from "./dateHeadings";
import { followPress } from "./drag";
import { HEADING_HEIGHT, rowElementId, rowHeight, SessionRow } from "./SessionRow";
import { everything, extended, only, type Selection, step, toggled } from "./selection";
import type { Row, Rows } from "./useRows";

const select = (selection: Selection) => useView.setState({ selection });

let lastInput: Promise<unknown> = Promise.resolve();

/** Some keys and clicks must ask the core for rows, so each waits for those before it. */
function inTurn(handle: (selection: Selection) => unknown) {
  lastInput = lastInput.then(() => handle(useView.getState().selection)).catch(showFailure);
}

/** Where the last list was scrolled to, for when the user comes back from another screen. */
let left = { list: "", offset: 0 };

function currentList(): string {
  const home = queryClient.getQueryData(startupQuery.queryKey)?.home?.path;
  const { scope, listFilters, filter, sort, reversed, showSubagents } = useView.getState();
  return JSON.stringify([home, scope, listFilters, filter, sort, reversed, showSubagents]);
}

export function selectAll(rows: Rows) {
  inTurn(async (selection) => select(await everything(selection, rows)));
}

interface Props {
  ref: RefObject<HTMLDivElement | null>;
  rows: Rows;
  /** They are search results. */
  found: boolean;
  /** Selects one row alone, to be read from one of its excerpts. */
  onOpen: (id: string, excerpt?: number) => void;
  /** Includes selected sessions that are not among the rows. */
  chosen: Chosen;
}

export function SessionList({ ref, rows, found, chosen, onOpen }: Props) {
  const { t } = useTranslation();
  const now = useNow();
  const selection = useView((view) => view.selection);
  const { hits } = rows;
  const starts = useGroupStarts(rows, now);
  const workspaces = useQuery(overviewQuery).data?.workspaces;
  const [start] = useState(() => {
    const list = currentList();
    if (left.list !== list) left = { list, offset: 0 };
    return left;
  });
  const virtual = useVirtualizer({
    initialOffset: start.offset,
    count: rows.count,
    getScrollElement: () => ref.current,
    estimateSize: (index) =>
      rowHeight(hits[index]) + (groupStartingAt(starts, index) ? HEADING_HEIGHT : 0),
    // A new function here is what has the heights worked out again.
    getItemKey: useCallback(
      (index: number) => hits[index]?.id ?? groupStartingAt(starts, index) ?? index,
      [hits, starts],
    ),
    overscan: 8,
  });
  const items = virtual.getVirtualItems();
  const first = items[0]?.index ?? 0;
  const showFrom = useEffectEvent(rows.showFrom);
  useEffect(() => showFrom(first), [first]);

  const cursorIndex = useRef(0);
  const heldIndex = rows.heldIndexOf(selection.cursor);
  useEffect(() => {
    if (heldIndex >= 0) cursorIndex.current = heldIndex;
  }, [heldIndex]);

  const reveal = useEffectEvent(async (id: string) => {
    const index = await rows.indexOf(id);
    if (index >= 0) virtual.scrollToIndex(index);
  });
  useEffect(() => {
    return useView.subscribe(({ selection: { cursor } }, previous) => {
      if (cursor && cursor !== previous.selection.cursor) void reveal(cursor);
    });
  }, []);

  function rowAt({ target }: MouseEvent): Row | undefined {
    const row = target instanceof Element && target.closest("[role=option]");
    return row ? rows.at(Number(row.getAttribute("aria-posinset")) - 1) : undefined;
  }

  function onClick(event: MouseEvent) {
    const id = rowAt(event)?.id;
    if (!id) return;
    const excerpt = excerptAt(event);
    inTurn(async (selection) => {
      if (event.shiftKey) select(await extended(selection, id, rows));
      else if (hasCommandKey(event)) select(toggled(selection, id));
      else onOpen(id, excerpt);
    });
  }

  function onPointerDown(event: MouseEvent) {
    const id = rowAt(event)?.session?.id;
    if (!id || event.button !== 0) return;
    followPress(event, selection.ids.has(id) ? chosen.selection : byIds([id]));
  }

  function onContextMenu(event: MouseEvent) {
    const row = rowAt(event);
    if (row && !row.session) event.preventDefault();
    else if (row && !selection.ids.has(row.id)) select(only(row.id));
    else if (!chosen.summary?.count) event.preventDefault();
  }

  async function move(event: KeyboardEvent, selection: Selection, distance: number) {
    const next = await step(selection, distance, rows, cursorIndex.current);
    if (!next) return;
    if (hasCommandKey(event)) select({ ...selection, cursor: next });
    else if (event.shiftKey) select(await extended(selection, next, rows));
    else onOpen(next);
  }

  function onKeyDown(event: KeyboardEvent) {
    const { key, shiftKey } = event;
    const distance = LIST_STEPS[key];
    if (distance) inTurn((now) => move(event, now, distance));
    else if (key === " ") inTurn((now) => now.cursor && select(toggled(now, now.cursor)));
    else if (key === "a" && hasCommandKey(event)) selectAll(rows);
    else if (key === "Escape") inTurn((now) => select({ ...now, ids: new Set() }));
    else if (key === "Enter" && hasCommandKey(event))
      inTurn(({ cursor }) => cursor && runAction("open-in-dsh", byIds([cursor])));
    else if (key === "Enter") document.querySelector<HTMLElement>(".transcript")?.focus();
    else if (key === "F2")
      inTurn(({ ids }) => ids.size === 1 && runAction("rename", byIds([...ids])));
    else if (key === "Delete" || (key === "Backspace" && hasCommandKey(event))) {
      const name = shiftKey ? "delete-permanently" : "delete";
      if (!event.repeat) inTurn(({ ids }) => runAction(name, byIds([...ids])));
    } else return;
    event.preventDefault();
  }

  return (
    <ContextMenu groups={() => actionMenu(chosen)}>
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
        onScroll={({ currentTarget }) => {
          left = { ...start, offset: currentTarget.scrollTop };
        }}
      >
        <div style={{ height: virtual.getTotalSize() }}>
          {items.map(({ index, start }) => {
            const row = rows.at(index);
            return (
              row && (
                <SessionRow
                  key={row.id}
                  {...row}
                  index={index}
                  top={start}
                  group={groupStartingAt(starts, index)}
                  workspace={workspaces?.find(({ path }) => path === row.session?.workspace)?.title}
                  found={found}
                  total={rows.count}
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
