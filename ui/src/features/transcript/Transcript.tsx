import "./transcript.css";
import { useQuery } from "@tanstack/react-query";
import { ArrowDown, MessageSquareDashed } from "lucide-react";
import {
  type KeyboardEvent,
  type MouseEvent,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useState,
} from "react";
import { useTranslation } from "react-i18next";
import type { Details } from "@/api/generated/Details";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { pageQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { type MessagePlace, useView } from "@/app/view";
import { IconButton } from "@/components/Button";
import { Empty, Failed, Loading } from "@/components/States";
import { showFailure } from "@/components/toasts";
import { HidingSecrets } from "@/features/secrets/HiddenSecrets";
import { SelectionMenu } from "@/features/secrets/SelectionMenu";
import { Outline } from "./Outline";
import { pageNumbers } from "./pageRange";
import { Rows } from "./Rows";
import { type Sought, useHighlights } from "./sought";
import { type Folds, useFolds } from "./useFolds";
import { useLoadedPages } from "./useLoadedPages";
import { usePagedScroll } from "./usePagedScroll";
import type { Row } from "./workings";

/** With ⌘, they stand for the keys that a Mac's keyboard lacks. */
const MAC_KEYS: Record<string, string> = { ArrowUp: "Home", ArrowDown: "End" };

interface Props {
  details: Details;
  sought: Sought | null;
  /** The log has pages that `details` does not know of. */
  onOutdated: () => unknown;
}

export function Transcript(props: Props) {
  const { details, sought } = props;
  const { t } = useTranslation();
  const scroll = usePagedScroll(details.session.id, details.pages);
  const { rows, rowsByPage, setPage } = useLoadedPages();
  const [linked, setLinked] = useState<{ entry: string } | null>(null);
  const folds = useFolds(rows, [sought, linked]);
  useHighlights(scroll.content, sought);
  const jumpToMatch = useEffectEvent(scroll.jumpToMatch);
  useEffect(() => {
    if (sought) jumpToMatch(sought);
  }, [sought]);

  function jumpToTurn(turn: number, key?: string) {
    call("outline", { id: details.session.id, first: turn, count: 1 })
      .then(([start]) => start && scroll.jumpToTurn(start, key))
      .catch(showFailure);
  }

  const wanted = useView((view) => view.wanted?.sessionId === details.session.id && view.wanted);
  const jumpToWanted = useEffectEvent(({ turn, key }: MessagePlace) => {
    setLinked(key ? { entry: key } : null);
    jumpToTurn(turn, key);
    useView.setState({ wanted: null });
  });
  useEffect(() => {
    if (wanted) jumpToWanted(wanted);
  }, [wanted]);

  function onClickCapture({ target }: MouseEvent) {
    const unfolded = target instanceof Element && target.closest("summary, .show-more, .workings");
    if (unfolded) scroll.keepInPlace(unfolded.closest("[data-turn]") ?? unfolded);
  }

  // The web view's own Home and End reach only the ends of the pages that are loaded.
  function onKeyDown(event: KeyboardEvent) {
    const isInMenu = !event.currentTarget.contains(event.target as Node);
    if (isInMenu || event.shiftKey) return;
    const key = (event.metaKey && MAC_KEYS[event.key]) || event.key;
    if (key === "Home") scroll.jumpToStart();
    else if (key === "End") scroll.jumpToEnd();
    else return;
    event.preventDefault();
  }

  return (
    <div className="transcript-frame">
      <SelectionMenu>
        <section
          ref={scroll.scroller}
          className="transcript selectable"
          aria-label={t("transcript.label")}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls from the keyboard
          tabIndex={0}
          onScroll={scroll.onScroll}
          onClickCapture={onClickCapture}
          onKeyDown={onKeyDown}
        >
          <div ref={scroll.content}>
            {pageNumbers(scroll.range).map((number) => (
              <div key={number} className="page" data-page={number}>
                <Page
                  {...props}
                  number={number}
                  rows={rowsByPage.get(number) ?? []}
                  folds={folds}
                  onLoaded={setPage}
                />
              </div>
            ))}
          </div>
        </section>
      </SelectionMenu>
      <Outline details={details} current={scroll.turn} onJump={jumpToTurn} />
      {!scroll.showsEnd && (
        <div className="jump-to-end">
          <IconButton icon={ArrowDown} label={t("transcript.latest")} onClick={scroll.jumpToEnd} />
        </div>
      )}
    </div>
  );
}

interface PageProps extends Props {
  number: number;
  /** Made of the entries that `onLoaded` was given. */
  rows: Row[];
  folds: Folds;
  onLoaded: (number: number, entries?: TranscriptEntry[]) => void;
}

function Page({ details, number, rows, folds, sought, onLoaded, onOutdated }: PageProps) {
  const { t } = useTranslation();
  const query = useQuery(pageQuery(details, number));
  const { pages = details.pages, edition = details.edition } = query.data ?? {};
  const isOutdated = pages > details.pages || edition !== details.edition;
  useEffect(() => {
    if (isOutdated) onOutdated();
  }, [isOutdated, onOutdated]);
  const loaded = query.data?.entries;
  // Before anything is painted or measured, so that the page is never seen without its rows.
  useLayoutEffect(() => {
    onLoaded(number, loaded);
    return () => onLoaded(number);
  }, [number, loaded, onLoaded]);
  if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
  if (query.isPending) return <Loading />;
  const { entries, secrets } = query.data;
  if (entries.length === 0 && details.pages === 1) {
    return <Empty icon={MessageSquareDashed} title={t("transcript.empty")} />;
  }
  return (
    <HidingSecrets values={secrets} data={entries}>
      <Rows rows={rows} folds={folds} cwd={details.session.cwd} sought={sought} />
    </HidingSecrets>
  );
}
