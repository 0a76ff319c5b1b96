import { SearchX } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { ListQuery } from "@/api/generated/ListQuery";
import type { StorageFilter } from "@/api/generated/StorageFilter";
import { fetchIds, usePagedList } from "@/api/list";
import { openSession } from "@/app/view";
import { Checkbox } from "@/components/Checkbox";
import { RecordList } from "@/components/Screen";
import { Select } from "@/components/Select";
import { Empty, Failed } from "@/components/States";
import { ActionButton } from "@/features/changes/ActionButtons";
import { useChosen } from "@/features/changes/chosen";
import { SessionBadges } from "@/features/sessions/SessionBadges";
import { facts, formatAge, formatBytes, titleOf } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
import { useNow } from "@/lib/useNow";
import { useTicks } from "@/lib/useTicks";

const AGES = [7, 30, 90, 365];
const SIZES = [1e5, 1e6, 1e7, 1e8];

export function LargestSessions() {
  const { t } = useTranslation();
  const now = useNow();
  const [criteria, setCriteria] = useState<StorageFilter>({
    olderThanDays: null,
    largerThan: 0,
    empty: false,
  });
  const change = (change: Partial<StorageFilter>) => setCriteria({ ...criteria, ...change });
  const query: ListQuery = { storage: criteria, sort: "size" };
  const { result, showFrom } = usePagedList(query);
  const { sessions = [], offset = 0, total = 0 } = result.data ?? {};
  const [ticks, tick] = useTicks();
  const chosen = useChosen({ ...query, ids: [...ticks] });
  const { count = 0, bytes = 0 } = chosen.summary ?? {};
  return (
    <section className="tick-list" aria-label={t("storage.largest")}>
      <div className="criteria">
        <Select
          label={t("storage.age")}
          value={criteria.olderThanDays ?? 0}
          options={[
            [0, t("storage.anyAge")],
            ...AGES.map((count): [number, string] => [count, t("storage.olderThan", { count })]),
          ]}
          onChange={(days) => change({ olderThanDays: days || null })}
        />
        <Select
          label={t("details.size")}
          value={criteria.largerThan ?? 0}
          options={[
            [0, t("storage.anySize")],
            ...SIZES.map((bytes): [number, string] => [bytes, `≥ ${formatBytes(bytes)}`]),
          ]}
          onChange={(largerThan) => change({ largerThan })}
        />
        <Checkbox
          label={t("storage.empty")}
          checked={criteria.empty}
          onChange={(empty) => change({ empty })}
        />
      </div>
      <header>
        <Checkbox
          label={t("storage.all", { what: t("count.sessions", { count: total }) })}
          checked={total > 0 && count === total}
          disabled={total === 0}
          onChange={async (wanted) => tick(await fetchIds(query), wanted)}
        />
        <small>
          {count > 0
            ? facts(t("list.selected", { count }), formatBytes(bytes))
            : t("list.sort.size")}
        </small>
      </header>
      {result.isError && <Failed error={result.error} retry={result.refetch} />}
      {result.data?.total === 0 && <Empty icon={SearchX} title={t("list.noMatch")} />}
      {total > 0 && (
        <RecordList items={sessions} offset={offset} total={total} onScroll={showFrom}>
          {(session) => (
            <div className="tick-row">
              <Checkbox
                label={titleOf(session)}
                checked={ticks.has(session.id)}
                onChange={(wanted) => tick([session.id], wanted)}
              />
              <button type="button" onClick={() => openSession(session.id)}>
                <span className="headline">
                  <span className="clip">{titleOf(session)}</span>
                  <SessionBadges session={session} />
                  <small>{formatBytes(session.bytes)}</small>
                </span>
                <small className="clip">
                  {facts(
                    session.cwd && lastSegment(session.cwd),
                    t("count.turns", { count: session.turns }),
                    formatAge(session.updatedAt, now),
                  )}
                </small>
              </button>
            </div>
          )}
        </RecordList>
      )}
      {count > 0 && (
        <footer>
          <ActionButton name="export" chosen={chosen} />
          <ActionButton name="compact" chosen={chosen} />
          <ActionButton name="delete" chosen={chosen} />
        </footer>
      )}
    </section>
  );
}
