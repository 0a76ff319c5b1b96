import { useQuery } from "@tanstack/react-query";
import {
  Activity,
  ChartColumn,
  Clock,
  Download,
  Ellipsis,
  HardDrive,
  Laptop,
  RefreshCw,
  Shield,
  StickyNote,
  Trash2,
} from "lucide-react";
import { useTranslation } from "react-i18next";
import { overviewQuery } from "@/api/queries";
import { type ScreenName, showScreen, useView } from "@/app/view";
import { Badge } from "@/components/Badge";
import { DropdownMenu } from "@/components/Menu";
import { BackupsBadge } from "@/features/backups/BackupsBadge";
import { HealthBadge } from "@/features/health/HealthBadge";
import { syncQuery } from "@/features/sync/queries";
import { SyncBadge } from "@/features/sync/SyncBadge";
import { formatAge, formatMoment } from "@/i18n/format";
import { useNow } from "@/lib/useNow";
import { Entry, type EntryProps } from "./Entry";

const IN_MENU = [
  ["notes", "notes.title", StickyNote],
  ["sync", "sync.title", RefreshCw],
  ["storage", "storage.title", HardDrive],
  ["history", "history.title", Clock],
] as const;

/** Sync and History also get an entry while they have something to say. */
export function Tools() {
  const { t } = useTranslation();
  const overview = useQuery(overviewQuery).data;
  const pending = overview?.pending ?? [];
  const syncs = Boolean(useQuery(syncQuery).data?.vaults.length);
  const screen = useView((view) => view.screen);
  const hasEntry = (screen === "sync" && syncs) || (screen === "history" && pending.length > 0);
  const items = IN_MENU.map(([name, title, icon]) => ({
    label: t(title),
    icon,
    run: () => showScreen(name),
  }));
  return (
    <>
      <h2>{t("sidebar.tools")}</h2>
      <div className="sidebar-tools">
        <ScreenEntry
          screen="backups"
          icon={Shield}
          label={t("backups.title")}
          aside={<BackupsBadge />}
        />
        {syncs && (
          <ScreenEntry
            screen="sync"
            icon={RefreshCw}
            label={t("sync.title")}
            aside={<SyncBadge />}
          />
        )}
        <ComputerEntries />
        <ScreenEntry
          screen="health"
          icon={Activity}
          label={t("health.title")}
          aside={<HealthBadge />}
        />
        <ScreenEntry screen="usage" icon={ChartColumn} label={t("usage.title")} />
        <ScreenEntry screen="import" icon={Download} label={t("sidebar.import")} />
        <ScreenEntry
          screen="trash"
          icon={Trash2}
          label={t("trash.title")}
          aside={overview?.trashEntries || null}
        />
        {pending.length > 0 && (
          <ScreenEntry
            screen="history"
            icon={Clock}
            label={t("history.title")}
            aside={
              <Badge tone={pending.some(({ conflict }) => conflict) ? "warn" : "info"}>
                {t("sidebar.pending", { count: pending.length })}
              </Badge>
            }
          />
        )}
        <DropdownMenu groups={() => [items]} align="start">
          <Entry
            icon={Ellipsis}
            label={t("sidebar.more")}
            current={!hasEntry && IN_MENU.some(([name]) => name === screen)}
          />
        </DropdownMenu>
      </div>
    </>
  );
}

function ScreenEntry({ screen, ...props }: EntryProps & { screen: ScreenName }) {
  const current = useView((view) => view.screen === screen);
  return <Entry current={current} onClick={() => showScreen(screen)} {...props} />;
}

/** When each other computer was last heard from. */
function ComputerEntries() {
  const { t } = useTranslation();
  const [status, now] = [useQuery(syncQuery).data, useNow()];
  if (!status?.vaults.length) return null;
  return status.computers
    .filter(({ isRetired }) => !isRetired)
    .map(({ id, name, heardAt }) => (
      <Entry
        key={id}
        icon={Laptop}
        label={name}
        title={t("sync.heard", { when: formatMoment(heardAt) })}
        aside={formatAge(heardAt, now)}
        data-nested
        onClick={() => showScreen("sync")}
      />
    ));
}
