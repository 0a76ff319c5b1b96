import "./transcript.css";
import { useQuery } from "@tanstack/react-query";
import { ArrowDown, EyeOff, MessageSquareDashed } from "lucide-react";
import { type MouseEvent, memo, useEffect, useEffectEvent } from "react";
import { useTranslation } from "react-i18next";
import type { Details } from "@/api/generated/Details";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { pageQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { type MessagePlace, useView } from "@/app/view";
import { IconButton } from "@/components/Button";
import { Empty, Failed, Loading } from "@/components/States";
import { showFailure } from "@/components/toasts";
import { MessageMenu } from "@/features/messages/MessageMenu";
import { HidingSecrets } from "@/features/secrets/HiddenSecrets";
import { SelectionMenu } from "@/features/secrets/SelectionMenu";
import { EntryView } from "./EntryView";
import { Outline } from "./Outline";
import { pageNumbers } from "./pageRange";
import { Revealed, type Sought, useHighlights } from "./sought";
import { usePagedScroll } from "./usePagedScroll";

interface Props {
  details: Details;
  sought: Sought | null;
  /** The log has pages that `details` does not know of. */
  onOutdated: () => unknown;
}

export function Transcript(props: Props) {
  const { details, sought } = props;
  const { t } = useTranslation();
  const scroll = usePagedScroll(details.pages);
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
    jumpToTurn(turn, key);
    useView.setState({ wanted: null });
  });
  useEffect(() => {
    if (wanted) jumpToWanted(wanted);
  }, [wanted]);

  function onClickCapture({ target }: MouseEvent) {
    const unfolded = target instanceof Element && target.closest("summary, .show-more");
    if (unfolded) scroll.keepInPlace(unfolded.closest("[data-turn]") ?? unfolded);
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
        >
          <div ref={scroll.content}>
            {pageNumbers(scroll.range).map((number) => (
              <div key={number} className="page" data-page={number}>
                <Page {...props} number={number} />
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

const Page = memo(({ details, number, sought, onOutdated }: Props & { number: number }) => {
  const { t } = useTranslation();
  const query = useQuery(pageQuery(details, number));
  const { pages = details.pages, edition = details.edition } = query.data ?? {};
  const isOutdated = pages > details.pages || edition !== details.edition;
  useEffect(() => {
    if (isOutdated) onOutdated();
  }, [isOutdated, onOutdated]);
  if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
  if (query.isPending) return <Loading />;
  const { entries, secrets } = query.data;
  if (entries.length === 0 && details.pages === 1) {
    return <Empty icon={MessageSquareDashed} title={t("transcript.empty")} />;
  }
  return (
    <HidingSecrets values={secrets}>
      {entries.map((entry) => (
        <Entry
          key={entry.key}
          entry={entry}
          cwd={details.session.cwd}
          sought={entry.key === sought?.entry ? sought : null}
        />
      ))}
    </HidingSecrets>
  );
});

const Entry = memo(
  ({
    entry,
    cwd,
    sought,
  }: {
    entry: TranscriptEntry;
    cwd: string | null;
    sought: Sought | null;
  }) => (
    <div
      className="entry"
      data-turn={entry.turn}
      data-entry={entry.key}
      data-sought={sought ? true : undefined}
      data-hidden={entry.hidden || undefined}
    >
      <MessageMenu entry={entry} />
      {entry.hidden && <HiddenMark />}
      <Revealed value={sought}>
        <EntryView entry={entry} cwd={cwd} />
      </Revealed>
    </div>
  ),
);

function HiddenMark() {
  const { t } = useTranslation();
  return (
    <p className="aside hidden-mark">
      <EyeOff />
      {t("transcript.hidden")}
    </p>
  );
}
