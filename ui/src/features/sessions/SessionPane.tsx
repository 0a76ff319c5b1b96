import "./sessions.css";
import { useQuery } from "@tanstack/react-query";
import { FolderX, ListFilter, MessagesSquare } from "lucide-react";
import { memo, useMemo, useRef } from "react";
import { useTranslation } from "react-i18next";
import { useShallow } from "zustand/shallow";
import { byIds } from "@/api/list";
import { overviewQuery } from "@/api/queries";
import { clearListFilters, useView } from "@/app/view";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { Empty, Failed, Loading } from "@/components/States";
import { useChosen } from "@/features/changes/chosen";
import { FileHistoryNotice } from "@/features/files/FileHistoryDialog";
import { StoppedNotice } from "@/features/health/Verdict";
import { ReadOnlyNotice, StoreNotice } from "@/features/home/HomeNotices";
import { Resizer } from "@/features/panes/Resizer";
import { FilterBar } from "@/features/search/FilterBar";
import { findHit, stopFinding } from "@/features/search/find";
import { IndexFailure, IndexProgress } from "@/features/search/IndexStatus";
import { NoResults } from "@/features/search/NoResults";
import { SettingsFailure } from "@/features/settings/SettingsDialog";
import { ScopeNotice } from "@/features/workspaces/ScopeNotice";
import { explain } from "@/i18n/explain";
import { DragLabel } from "./DragLabel";
import { FilterBox } from "./FilterBox";
import { ListFilterBar } from "./ListFilterBar";
import { ListMenu } from "./ListMenu";
import { isNarrowed } from "./listFilters";
import { SelectionBar } from "./SelectionBar";
import { SessionList } from "./SessionList";
import { only } from "./selection";
import { useRows } from "./useRows";

export function SessionPane() {
  const { t } = useTranslation();
  const query = useQuery(overviewQuery);
  const options = useView(
    useShallow(({ scope, listFilters, filter, sort, reversed, showSubagents }) => ({
      scope,
      listFilters,
      filter,
      sort,
      reversed,
      showSubagents,
    })),
  );
  const selectedIds = useView((view) => view.selection.ids);
  const list = useRef<HTMLDivElement>(null);

  const { isSearch, isPending, search, found, listed, rows, showMore } = useRows(options);
  const chosen = useChosen(useMemo(() => byIds([...selectedIds]), [selectedIds]));

  function open(id: string, excerpt = 0) {
    useView.setState({ selection: only(id) });
    const hit = rows.hits.find((row) => row.id === id)?.hit;
    if (hit) findHit(hit, search, excerpt);
    else stopFinding();
  }

  async function enterList() {
    list.current?.focus();
    const [first] = await rows.ids(0, 0);
    if (first) open(first);
  }

  function content() {
    const { kind } = options.scope;
    if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
    if (listed.isError) return <Failed error={listed.error} retry={listed.refetch} />;
    if (found.isError) return <Failed error={found.error} retry={found.refetch} />;
    if (rows.count > 0) {
      // Another scope, filter or order is another list, which starts at its top.
      return (
        <SessionList
          key={JSON.stringify(options)}
          ref={list}
          rows={rows}
          found={isSearch}
          chosen={chosen}
          onOpen={open}
        />
      );
    }
    // The rows of the last run show before the home is looked at, but their absence says nothing.
    if (query.isPending) return <Loading job="scan" />;
    if (isPending) return <Loading />;
    if (isSearch) return <NoResults isComplete={found.data?.unindexed === 0} />;
    if (isNarrowed(options.listFilters)) {
      return (
        <Empty icon={ListFilter} title={t("list.noneMatch")}>
          <Button onClick={clearListFilters}>{t("list.clearFilters")}</Button>
        </Empty>
      );
    }
    if (query.data.problems.some(({ code }) => code === "no-home" || code === "sessions-gone")) {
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
      {isSearch ? <FilterBar /> : <ListFilterBar />}
      <div className="list-heading">
        <span role="status">
          {!isPending &&
            t(found.data?.more ? "search.atLeast" : "count.sessions", { count: rows.count })}
        </span>
        {found.data?.more && (
          <Button tone="link" onClick={showMore}>
            {t("search.showMore")}
          </Button>
        )}
        <ListMenu rows={rows} />
      </div>
      <Notices />
      {isSearch && <IndexFailure />}
      {content()}
      <IndexProgress />
      {selectedIds.size > 1 && Boolean(chosen.summary?.count) && (
        <SelectionBar chosen={chosen} rows={rows} />
      )}
      <DragLabel />
      <Resizer pane="list" />
    </section>
  );
}

/** Apart from the pane, which is drawn again at every live turn. */
const Notices = memo(() => {
  // `explain` must be called anew when the language changes.
  useTranslation();
  const overview = useQuery(overviewQuery).data;
  // That one stops DSH, and has a notice of its own.
  const problems = overview?.problems.filter(({ code }) => code !== "broken-registry") ?? [];
  return (
    <>
      <StoppedNotice />
      <SettingsFailure />
      <ReadOnlyNotice />
      {overview?.sqliteStore && <StoreNotice store={overview.sqliteStore} />}
      <ScopeNotice />
      <FileHistoryNotice />
      {problems.map((problem) => {
        const { message, hint } = explain(problem);
        return (
          <Notice key={problem.message} tone="warn">
            {message} {hint}
          </Notice>
        );
      })}
    </>
  );
});
