import type { UseQueryResult } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useCallback, useEffect, useEffectEvent, useRef } from "react";
import { Failed, Loading } from "./States";

interface Props {
  title: string;
  lead: string;
  actions?: ReactNode;
  children: ReactNode;
}

/** A tool that takes the place of the list and the conversation. */
export function Screen({ title, lead, actions, children }: Props) {
  return (
    <main className="screen" aria-label={title}>
      <header className="pane-header">
        <div>
          <h2>{title}</h2>
          <p>{lead}</p>
        </div>
        {actions}
      </header>
      {children}
    </main>
  );
}

interface Keyed {
  id: string | number;
}

interface RecordsProps<Item> {
  query: UseQueryResult<Item[]>;
  empty: ReactNode;
  children: (item: Item) => ReactNode;
}

/** A screen's rows, of any number, with their loading, error and empty states. */
export function Records<Item extends Keyed>({ query, empty, children }: RecordsProps<Item>) {
  if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
  if (query.isPending) return <Loading />;
  if (query.data.length === 0) return empty;
  return <RecordList items={query.data}>{children}</RecordList>;
}

/** Draws only the rows in view. */
export function RecordList<Item extends Keyed>(props: {
  items: Item[];
  /** If `items` are only a part of the list: where they start, and the length of the whole. */
  offset?: number;
  total?: number;
  /** Gets the index of the first row that is drawn. */
  onScroll?: (first: number) => void;
  children: (item: Item) => ReactNode;
}) {
  const { items, offset = 0, total = items.length, children } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const virtual = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    // A new function would have every row measured again at each scroll.
    getItemKey: useCallback((index: number) => items[index - offset]?.id ?? index, [items, offset]),
    estimateSize: () => 62,
    overscan: 8,
  });
  const drawn = virtual.getVirtualItems();
  const first = drawn[0]?.index ?? 0;
  const onScroll = useEffectEvent((first: number) => props.onScroll?.(first));
  useEffect(() => onScroll(first), [first]);
  return (
    <div className="records" ref={scroller}>
      <ul style={{ height: virtual.getTotalSize() }}>
        {drawn.map(({ key, index, start }) => {
          const item = items[index - offset];
          return (
            item && (
              <li key={key} ref={virtual.measureElement} data-index={index} style={{ top: start }}>
                {children(item)}
              </li>
            )
          );
        })}
      </ul>
    </div>
  );
}
