import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Day } from "@/api/generated/Day";
import type { Space } from "@/api/generated/Space";
import type { Storage } from "@/api/generated/Storage";
import { Segments } from "@/components/Segments";
import { workspaceQualifier } from "@/features/sidebar/qualifier";
import { facts, formatBytes, formatCompact, formatDay } from "@/i18n/format";
import { barsOf } from "./bars";

const KINDS = [
  "logs",
  "oldGenerations",
  "sqliteStore",
  "attachments",
  "trash",
  "undoCopies",
] as const;
const MOST_WORKSPACES = 8;

const totalOf = (space: Space) => KINDS.reduce((sum, kind) => sum + space[kind], 0);

/** `whole` is what would fill the bar. */
function SpaceBar({ space, whole }: { space: Space; whole: number }) {
  const { t } = useTranslation();
  const kinds = KINDS.filter((kind) => space[kind] > 0);
  const words = kinds.map((kind) => `${t(`storage.kind.${kind}`)} ${formatBytes(space[kind])}`);
  return (
    <div className="space-bar" role="img" aria-label={facts(...words) || formatBytes(0)}>
      {kinds.map((kind, at) => (
        <span
          key={kind}
          data-kind={kind}
          title={words[at]}
          style={{ width: `${(space[kind] / whole) * 100}%` }}
        />
      ))}
    </div>
  );
}

export function SpaceChart({ storage: { total, workspaces } }: { storage: Storage }) {
  const { t } = useTranslation();
  const largest = Math.max(1, ...workspaces.slice(0, 1).map(totalOf));
  return (
    <section>
      <h3>{t("storage.inAll", { size: formatBytes(totalOf(total)) })}</h3>
      <SpaceBar space={total} whole={totalOf(total)} />
      <ul className="legend">
        {KINDS.filter((kind) => kind !== "sqliteStore" || total[kind] > 0).map((kind) => (
          <li key={kind}>
            <i data-kind={kind} />
            {t(`storage.kind.${kind}`)} <small>{formatBytes(total[kind])}</small>
          </li>
        ))}
      </ul>
      <ul className="space-rows">
        {workspaces.slice(0, MOST_WORKSPACES).map((workspace) => (
          <li key={workspace.path}>
            <span className="clip" title={workspace.path ?? undefined}>
              {facts(
                workspace.title ?? t("sidebar.ungrouped"),
                workspaceQualifier(workspace, workspaces),
              )}
            </span>
            <SpaceBar space={workspace} whole={largest} />
            <small>{formatBytes(totalOf(workspace))}</small>
          </li>
        ))}
      </ul>
      {workspaces.length > MOST_WORKSPACES && (
        <small>{t("count.more", { count: workspaces.length - MOST_WORKSPACES })}</small>
      )}
    </section>
  );
}

export function ActivityChart({ days }: { days: Day[] }) {
  const { t } = useTranslation();
  const [measure, setMeasure] = useState<"turns" | "tokens">("turns");
  const bars = barsOf(days);
  const [first, last] = [bars[0], days.at(-1)];
  if (!first || !last) return null;
  const amount = (count: number) =>
    measure === "turns"
      ? t("count.turns", { count })
      : t("count.tokens", { amount: formatCompact(count) });
  const most = Math.max(1, ...bars.map((bar) => bar[measure]));
  const sum = amount(bars.reduce((sum, bar) => sum + bar[measure], 0));
  return (
    <section>
      <Segments
        label={t("storage.activity", { sum })}
        value={measure}
        options={[
          ["turns", t("storage.turns")],
          ["tokens", t("storage.tokens")],
        ]}
        onChange={setMeasure}
      />
      <div className="activity" role="img" aria-label={t("storage.activity", { sum })}>
        {bars.map((bar) => (
          <div key={bar.start} title={facts(formatDay(bar.start), amount(bar[measure]))}>
            <span style={{ height: bar[measure] && `max(2px, ${(bar[measure] / most) * 100}%)` }} />
          </div>
        ))}
      </div>
      <div className="setting">
        <small>{formatDay(first.start)}</small>
        <small>{t("storage.peak", { amount: amount(most), count: first.length })}</small>
        <small>{formatDay(Date.parse(last.date))}</small>
      </div>
    </section>
  );
}
