import "./sidebar.css";
import { useQuery } from "@tanstack/react-query";
import {
  Archive,
  Ellipsis,
  Folder,
  FolderX,
  House,
  Inbox,
  MessageSquare,
  Pin,
  Tag,
} from "lucide-react";
import { useTranslation } from "react-i18next";
import type { HomeFolder } from "@/api/generated/HomeFolder";
import type { Workspace } from "@/api/generated/Workspace";
import { countsQuery } from "@/api/list";
import { overviewQuery } from "@/api/queries";
import { showOverview, showScope, showScreen, useView } from "@/app/view";
import { IconButton } from "@/components/Button";
import { Logo } from "@/components/Logo";
import { ContextMenu } from "@/components/Menu";
import { HomeSwitcher } from "@/features/home/HomeSwitcher";
import { Resizer } from "@/features/panes/Resizer";
import { useDrag } from "@/features/sessions/drag";
import { type Scope, sameScope } from "@/features/sessions/scope";
import { SettingsButton } from "@/features/settings/SettingsDialog";
import { useTags } from "@/features/tags/useTags";
import { workspaceMenu } from "@/features/workspaces/actions";
import { shortPath } from "@/lib/paths";
import { Entry, type EntryProps } from "./Entry";
import { workspaceQualifier } from "./qualifier";
import { Tools } from "./Tools";

export function Sidebar({ home }: { home: HomeFolder }) {
  const { t } = useTranslation();
  const overview = useQuery(overviewQuery).data;
  const workspaces = overview?.workspaces ?? [];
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

      <Tools />

      <footer>
        <HomeSwitcher home={home} />
        <SettingsButton />
      </footer>
      <Resizer pane="sidebar" />
    </nav>
  );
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
