import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import { overviewQuery } from "@/api/queries";
import { openSession } from "@/app/view";
import { Checkbox } from "@/components/Checkbox";
import { RecordList } from "@/components/Screen";
import { Select } from "@/components/Select";
import { Empty } from "@/components/States";
import { ActionButton } from "@/features/changes/ActionButtons";
import { SessionBadges } from "@/features/sessions/SessionBadges";
import { facts, formatAge, formatBytes, titleOf } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
import { useNow } from "@/lib/useNow";
import { useTicks } from "@/lib/useTicks";
import { type Criteria, choose } from "./choose";

const AGES = [7, 30, 90, 365];
const SIZES = [1e5, 1e6, 1e7, 1e8];

export function LargestSessions() {
  const { t } = useTranslation();
  const now = useNow();
  const sessions = useQuery(overviewQuery).data?.sessions;
  const [criteria, setCriteria] = useState<Criteria>({ days: 0, bytes: 0, empty: false });
  const change = (change: Partial<Criteria>) => setCriteria({ ...criteria, ...change });
  const rows = useMemo(() => choose(sessions ?? [], criteria, now), [sessions, criteria, now]);
  const [ticks, tick] = useTicks();
  const chosen = rows.filter(({ id }) => ticks.has(id));
  const size = formatBytes(chosen.reduce((sum, { bytes }) => sum + bytes, 0));
  return (
    <section className="tick-list" aria-label={t("storage.largest")}>
      <div className="criteria">
        <Select
          label={t("storage.age")}
          value={criteria.days}
          options={[
            [0, t("storage.anyAge")],
            ...AGES.map((count): [number, string] => [count, t("storage.olderThan", { count })]),
          ]}
          onChange={(days) => change({ days })}
        />
        <Select
          label={t("details.size")}
          value={criteria.bytes}
          options={[
            [0, t("storage.anySize")],
            ...SIZES.map((bytes): [number, string] => [bytes, `≥ ${formatBytes(bytes)}`]),
          ]}
          onChange={(bytes) => change({ bytes })}
        />
        <Checkbox
          label={t("storage.empty")}
          checked={criteria.empty}
          onChange={(empty) => change({ empty })}
        />
      </div>
      <header>
        <Checkbox
          label={t("storage.all", { what: t("count.sessions", { count: rows.length }) })}
          checked={rows.length > 0 && chosen.length === rows.length}
          disabled={rows.length === 0}
          onChange={(wanted) =>
            tick(
              rows.map(({ id }) => id),
              wanted,
            )
          }
        />
        <small>
          {chosen.length > 0
            ? facts(t("list.selected", { count: chosen.length }), size)
            : t("list.sort.size")}
        </small>
      </header>
      {rows.length === 0 && <Empty icon={SearchX} title={t("list.noMatch")} />}
      {rows.length > 0 && (
        <RecordList items={rows}>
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
      {chosen.length > 0 && (
        <footer>
          <ActionButton name="export" sessions={chosen} />
          <ActionButton name="compact" sessions={chosen} />
          <ActionButton name="delete" sessions={chosen} />
        </footer>
      )}
    </section>
  );
}
