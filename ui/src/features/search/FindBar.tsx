import { ChevronDown, ChevronUp, Search, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useRef } from "react";
import { useTranslation } from "react-i18next";
import { IconButton } from "@/components/Button";
import { explain } from "@/i18n/explain";
import { hasCommandKey, isComposing } from "@/lib/keys";
import { isModalOpen, useShortcut } from "@/lib/useShortcut";
import { changeFind, inTranscript, placeAt, stopFinding } from "./find";
import type { Finding } from "./useFinding";

/** Where the keyboard is when a result has just opened. Enter means nothing else there. */
const READING = "body, .session-list, .transcript";

export function FindBar({ finding }: { finding: Finding }) {
  const { t } = useTranslation();
  const { query, wantsFocus, status, matches, position, total } = finding;
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (!wantsFocus) return;
    input.current?.focus();
    input.current?.select();
    changeFind({ wantsFocus: false });
  }, [wantsFocus]);

  const step = (by: number) => changeFind({ place: placeAt(matches, position + by) });
  useShortcut("g", () => step(1));

  function close() {
    stopFinding();
    document.querySelector<HTMLElement>(".transcript")?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isComposing(event.nativeEvent)) return;
    if (event.key === "Escape") close();
    if (event.key === "Enter" && event.target === input.current) step(event.shiftKey ? -1 : 1);
  }

  const onKeyWhileReading = useEffectEvent((event: globalThis.KeyboardEvent) => {
    if (!(event.target instanceof Element && event.target.matches(READING)) || isModalOpen())
      return;
    if (event.key === "Escape") stopFinding();
    else if (event.key === "Enter" && total > 0 && !hasCommandKey(event))
      step(event.shiftKey ? -1 : 1);
    else return;
    // The list has its own use for both keys.
    event.stopPropagation();
  });
  useEffect(() => {
    window.addEventListener("keydown", onKeyWhileReading, { capture: true });
    return () => window.removeEventListener("keydown", onKeyWhileReading, { capture: true });
  }, []);

  function summary() {
    if (!query.text.trim()) return null;
    if (status.isError) return explain(status.error).message;
    if (status.isPending) return <span className="after-a-moment">{t("search.searching")}</span>;
    if (total === 0) return t("search.find.none");
    return t("search.find.position", { position: position + 1, total });
  }

  const button = { tone: "quiet", disabled: total === 0 } as const;
  return (
    <search className="find-bar" aria-label={t("search.find.label")} onKeyDown={onKeyDown}>
      <Search />
      <input
        ref={input}
        type="text"
        aria-label={t("search.find.label")}
        placeholder={t("search.find.label")}
        spellCheck={false}
        value={query.text}
        onChange={({ target }) => changeFind({ query: inTranscript(target.value) })}
      />
      <small role="status" className="clip">
        {summary()}
      </small>
      <IconButton
        {...button}
        icon={ChevronUp}
        label={t("search.find.previous")}
        onClick={() => step(-1)}
      />
      <IconButton
        {...button}
        icon={ChevronDown}
        label={t("search.find.next")}
        onClick={() => step(1)}
      />
      <IconButton tone="quiet" icon={X} label={t("search.find.close")} onClick={close} />
    </search>
  );
}
