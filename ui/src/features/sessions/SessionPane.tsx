import "./sessions.css";
import { useQuery } from "@tanstack/react-query";
import { MessagesSquare, SearchX } from "lucide-react";
import { useMemo, useRef } from "react";
import { useTranslation } from "react-i18next";
import { useShallow } from "zustand/shallow";
import { overviewQuery } from "@/api/queries";
import { useView } from "@/app/view";
import { Notice } from "@/components/Notice";
import { Empty, Failed, Loading } from "@/components/States";
import { StoppedNotice } from "@/features/health/Verdict";
import { explain } from "@/i18n/explain";
import { DragLabel } from "./DragLabel";
import { FilterBox } from "./FilterBox";
import { ListMenu } from "./ListMenu";
import { listSessions } from "./listing";
import { SelectionBar } from "./SelectionBar";
import { SessionList } from "./SessionList";
import { only } from "./selection";

export function SessionPane() {
  const { t, i18n } = useTranslation();
  const query = useQuery(overviewQuery);
  const overview = query.data;
  const options = useView(
    useShallow(({ scope, filter, sort, reversed, showSubagents }) => ({
      scope,
      filter,
      sort,
      reversed,
      showSubagents,
    })),
  );
  const selectedIds = useView((view) => view.selection.ids);
  const list = useRef<HTMLDivElement>(null);

  const rows = useMemo(
    () => (overview ? listSessions(overview, options, i18n.language) : []),
    [overview, options, i18n.language],
  );
  const selected = useMemo(
    () => overview?.sessions.filter(({ id }) => selectedIds.has(id)) ?? [],
    [overview, selectedIds],
  );

  // That one stops DSH, and has a notice of its own.
  const problems = overview?.problems.filter(({ code }) => code !== "broken-registry") ?? [];

  function enterList() {
    if (rows[0]) useView.setState({ selection: only(rows[0].id) });
    list.current?.focus();
  }

  function content() {
    const { kind } = options.scope;
    if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
    if (query.isPending) return <Loading job="scan" />;
    if (rows.length > 0) {
      // Another scope, filter or order is another list, which starts at its top.
      return (
        <SessionList key={JSON.stringify(options)} ref={list} rows={rows} selected={selected} />
      );
    }
    if (options.filter.trim()) {
      return <Empty icon={SearchX} title={t("list.noMatch")} hint={t("list.noMatchHint")} />;
    }
    return (
      <Empty
        icon={MessagesSquare}
        title={t(`list.empty.${kind}`)}
        hint={t(`list.emptyHint.${kind}`)}
      />
    );
  }

  return (
    <section className="session-pane" aria-label={t("list.label")}>
      <FilterBox onLeave={enterList} />
      <div className="list-heading">
        <span role="status">{overview && t("count.sessions", { count: rows.length })}</span>
        <ListMenu rows={rows} />
      </div>
      <StoppedNotice />
      {problems.map((problem) => {
        const { message, hint } = explain(problem);
        return (
          <Notice key={problem.message} tone="warn">
            {message} {hint}
          </Notice>
        );
      })}
      {content()}
      {selected.length > 0 && <SelectionBar selected={selected} rows={rows} />}
      <DragLabel />
    </section>
  );
}
