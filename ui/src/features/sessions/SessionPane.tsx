import "./sessions.css";
import { useQuery } from "@tanstack/react-query";
import { FolderX, MessagesSquare } from "lucide-react";
import { useMemo, useRef } from "react";
import { useTranslation } from "react-i18next";
import { useShallow } from "zustand/shallow";
import { overviewQuery } from "@/api/queries";
import { useView } from "@/app/view";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { Empty, Failed, Loading } from "@/components/States";
import { StoppedNotice } from "@/features/health/Verdict";
import { ReadOnlyNotice, StoreNotice } from "@/features/home/HomeNotices";
import { Resizer } from "@/features/panes/Resizer";
import { FilterBar } from "@/features/search/FilterBar";
import { findHit, stopFinding } from "@/features/search/find";
import { IndexFailure, IndexProgress } from "@/features/search/IndexStatus";
import { NoResults } from "@/features/search/NoResults";
import { useResults } from "@/features/search/useResults";
import { SettingsFailure } from "@/features/settings/SettingsDialog";
import { ScopeNotice } from "@/features/workspaces/ScopeNotice";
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

  const listed = useMemo(
    () => (overview ? listSessions(overview, options, i18n.language) : []),
    [overview, options, i18n.language],
  );
  const search = useResults(listed, overview?.sessions, options);
  const { isSearch, rows, found } = search;
  const sessions = useMemo(() => rows.flatMap(({ session }) => session ?? []), [rows]);
  const selected = useMemo(
    () => overview?.sessions.filter(({ id }) => selectedIds.has(id)) ?? [],
    [overview, selectedIds],
  );

  // That one stops DSH, and has a notice of its own.
  const problems = overview?.problems.filter(({ code }) => code !== "broken-registry") ?? [];

  function open(id: string, excerpt = 0) {
    useView.setState({ selection: only(id) });
    const hit = rows.find((row) => row.id === id)?.hit;
    if (hit) findHit(hit, search.query, excerpt);
    else stopFinding();
  }

  function enterList() {
    if (rows[0]) open(rows[0].id);
    list.current?.focus();
  }

  function content() {
    const { kind } = options.scope;
    if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
    if (query.isPending) return <Loading job="scan" />;
    if (found.isError) return <Failed error={found.error} retry={found.refetch} />;
    if (rows.length > 0) {
      // Another scope, filter or order is another list, which starts at its top.
      return (
        <SessionList
          key={JSON.stringify(options)}
          ref={list}
          rows={rows}
          found={isSearch}
          selected={selected}
          onOpen={open}
        />
      );
    }
    if (isSearch)
      return found.data ? <NoResults isComplete={found.data.unindexed === 0} /> : <Loading />;
    if (problems.some(({ code }) => code === "no-home" || code === "sessions-gone")) {
      return <Empty icon={FolderX} title={t("list.gone")} hint={t("list.goneHint")} />;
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
      {isSearch && <FilterBar />}
      <div className="list-heading">
        <span role="status">
          {overview &&
            t(found.data?.more ? "search.atLeast" : "count.sessions", { count: rows.length })}
        </span>
        {found.data?.more && (
          <Button tone="link" onClick={search.showMore}>
            {t("search.showMore")}
          </Button>
        )}
        <ListMenu rows={sessions} />
      </div>
      <StoppedNotice />
      <SettingsFailure />
      <ReadOnlyNotice />
      {overview?.sqliteStore && <StoreNotice store={overview.sqliteStore} />}
      <ScopeNotice />
      {problems.map((problem) => {
        const { message, hint } = explain(problem);
        return (
          <Notice key={problem.message} tone="warn">
            {message} {hint}
          </Notice>
        );
      })}
      {isSearch && <IndexFailure />}
      {content()}
      <IndexProgress />
      {selected.length > 0 && <SelectionBar selected={selected} rows={sessions} />}
      <DragLabel />
      <Resizer pane="list" />
    </section>
  );
}
