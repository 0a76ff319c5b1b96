import "./sidebar.css";
import { useQuery } from "@tanstack/react-query";
import {
  Activity,
  Archive,
  ChartColumn,
  Clock,
  Download,
  Ellipsis,
  Folder,
  FolderX,
  HardDrive,
  House,
  Inbox,
  Laptop,
  type LucideIcon,
  MessageSquare,
  Pin,
  RefreshCw,
  Shield,
  StickyNote,
  Tag,
  Trash2,
} from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { HomeFolder } from "@/api/generated/HomeFolder";
import type { Workspace } from "@/api/generated/Workspace";
import { countsQuery } from "@/api/list";
import { overviewQuery } from "@/api/queries";
import { type ScreenName, showOverview, showScope, showScreen, useView } from "@/app/view";
import { Badge } from "@/components/Badge";
import { IconButton } from "@/components/Button";
import { Logo } from "@/components/Logo";
import { ContextMenu } from "@/components/Menu";
import { BackupsBadge } from "@/features/backups/BackupsBadge";
import { HealthBadge } from "@/features/health/HealthBadge";
import { HomeSwitcher } from "@/features/home/HomeSwitcher";
import { Resizer } from "@/features/panes/Resizer";
import { useDrag } from "@/features/sessions/drag";
import { type Scope, sameScope } from "@/features/sessions/scope";
import { SettingsButton } from "@/features/settings/SettingsDialog";
import { syncQuery } from "@/features/sync/queries";
import { SyncBadge } from "@/features/sync/SyncBadge";
import { useTags } from "@/features/tags/useTags";
import { workspaceMenu } from "@/features/workspaces/actions";
import { formatAge, formatMoment } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { useNow } from "@/lib/useNow";
import { workspaceQualifier } from "./qualifier";

export function Sidebar({ home }: { home: HomeFolder }) {
  const { t } = useTranslation();
  const overview = useQuery(overviewQuery).data;
  const workspaces = overview?.workspaces ?? [];
  const pending = overview?.pending ?? [];
  const hasUngrouped = Boolean(useQuery(countsQuery(false)).data?.ungrouped);
  return (
    <nav className="sidebar" aria-label={t("sidebar.label")}>
      <h1>
        <Logo size={22} />
        Drydock
      </h1>
      <Entry icon={House} label={t("overview.title")} onClick={showOverview} />
      <ScopeEntry scope={{ kind: "all" }} icon={MessageSquare} label={t("sidebar.all")} />
      <ScopeEntry scope={{ kind: "pinned" }} icon={Pin} label={t("sidebar.pinned")} />
      <ScopeEntry scope={{ kind: "archived" }} icon={Archive} label={t("sidebar.archived")} />

      <div className="sidebar-heading">
        <h2>{t("sidebar.workspaces")}</h2>
        <IconButton
          icon={Ellipsis}
          tone="quiet"
          label={t("workspaces.manage")}
          onClick={() => showScreen("workspaces")}
        />
      </div>
      <div className="sidebar-workspaces">
        {workspaces.map((workspace) => (
          <WorkspaceEntry key={workspace.path} workspace={workspace} all={workspaces} />
        ))}
        {hasUngrouped && (
          <ScopeEntry scope={{ kind: "ungrouped" }} icon={Inbox} label={t("sidebar.ungrouped")} />
        )}
        <TagEntries />
      </div>

      <h2>{t("sidebar.tools")}</h2>
      <div className="sidebar-tools">
        <ScreenEntry screen="import" icon={Download} label={t("sidebar.import")} />
        <ScreenEntry screen="notes" icon={StickyNote} label={t("notes.title")} />
        <ScreenEntry
          screen="backups"
          icon={Shield}
          label={t("backups.title")}
          aside={<BackupsBadge />}
        />
        <ScreenEntry screen="sync" icon={RefreshCw} label={t("sync.title")} aside={<SyncBadge />} />
        <ComputerEntries />
        <ScreenEntry
          screen="health"
          icon={Activity}
          label={t("health.title")}
          aside={<HealthBadge />}
        />
        <ScreenEntry screen="usage" icon={ChartColumn} label={t("usage.title")} />
        <ScreenEntry screen="storage" icon={HardDrive} label={t("storage.title")} />
        <ScreenEntry
          screen="trash"
          icon={Trash2}
          label={t("trash.title")}
          aside={overview?.trashEntries || null}
        />
        <ScreenEntry
          screen="history"
          icon={Clock}
          label={t("history.title")}
          aside={
            pending.length > 0 && (
              <Badge tone={pending.some(({ conflict }) => conflict) ? "warn" : "info"}>
                {t("sidebar.pending", { count: pending.length })}
              </Badge>
            )
          }
        />
      </div>

      <footer>
        <HomeSwitcher home={home} />
        <SettingsButton />
      </footer>
      <Resizer pane="sidebar" />
    </nav>
  );
}

interface EntryProps extends ComponentProps<"button"> {
  icon: LucideIcon;
  label: string;
  qualifier?: string;
  aside?: ReactNode;
  current?: boolean;
}

function Entry({ icon: Icon, label, qualifier, aside, current, ...props }: EntryProps) {
  return (
    <button
      type="button"
      className="sidebar-entry"
      aria-current={current ? "page" : undefined}
      {...props}
    >
      <Icon />
      <span className="clip">
        {label} {qualifier && <small>{qualifier}</small>}
      </span>
      <small>{aside}</small>
    </button>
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

function ScopeEntry({ scope, ...props }: EntryProps & { scope: Scope }) {
  const current = useView(
    (view) =>
      view.screen === "sessions" &&
      sameScope(view.scope, scope) &&
      !(scope.kind === "all" && view.listFilters.tag),
  );
  const showSubagents = useView((view) => view.showSubagents);
  const counts = useQuery(countsQuery(showSubagents)).data;
  const found = scope.kind === "workspace" ? counts?.workspaces[scope.path] : counts?.[scope.kind];
  const count = counts && (found ?? 0).toLocaleString("en");
  return <Entry current={current} aside={count} onClick={() => showScope(scope)} {...props} />;
}

function TagEntries() {
  const { t } = useTranslation();
  const tags = useTags();
  const current = useView((view) => view.screen === "sessions" && view.listFilters.tag);
  if (tags.length === 0) return null;
  return (
    <>
      <h2>{t("tags.title")}</h2>
      {tags.map(([tag, count]) => (
        <Entry
          key={tag}
          icon={Tag}
          label={tag}
          aside={count.toLocaleString("en")}
          current={tag === current}
          onClick={() => showScope({ kind: "all" }, tag)}
        />
      ))}
    </>
  );
}

function WorkspaceEntry({ workspace, all }: { workspace: Workspace; all: Workspace[] }) {
  const { t } = useTranslation();
  const { path, title, missing } = workspace;
  const isTarget = useDrag((drag) => drag?.target === path);
  return (
    <ContextMenu groups={() => workspaceMenu(workspace)}>
      <ScopeEntry
        scope={{ kind: "workspace", path }}
        icon={missing ? FolderX : Folder}
        label={title}
        qualifier={workspaceQualifier(workspace, all)}
        title={missing ? t("sidebar.missing", { path }) : shortPath(path)}
        data-drop-folder={missing ? undefined : path}
        data-drop-target={isTarget || undefined}
      />
    </ContextMenu>
  );
}
