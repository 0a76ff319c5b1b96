import { t } from "i18next";
import { Archive, FolderSearch, Pencil, StickyNote, Upload } from "lucide-react";
import type { Workspace } from "@/api/generated/Workspace";
import { call } from "@/api/shell";
import { showNotes } from "@/app/view";
import { showDialog } from "@/components/Dialog";
import type { MenuItem } from "@/components/Menu";
import { TextDialog } from "@/components/TextDialog";
import { exportSessions } from "@/features/changes/export";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { perform } from "@/features/changes/run";
import { objectToTitle } from "@/features/changes/titles";
import { whyReadOnly } from "@/features/home/readOnly";
import { shortPath } from "@/lib/paths";

export async function locate({ path, title }: Pick<Workspace, "path" | "title">) {
  const to = await call("pick_folder", { title: t("workspaces.locateTitle", { title }) });
  if (!to) return;
  showDialog(
    <PlanDialog
      request={{ action: "relocate-workspace", from: path, to }}
      title={t("workspaces.followTitle", { title })}
      lead={t("workspaces.followLead", { folder: shortPath(to) })}
    />,
  );
}

function rename({ path, title }: Workspace) {
  showDialog(
    <TextDialog
      title={t("action.rename-workspace")}
      label={t("rename.label")}
      confirmLabel={t("action.rename")}
      initial={title}
      objection={objectToTitle}
      onConfirm={(title) => perform({ action: "rename-workspace", path, title })}
    />,
  );
}

function putAway({ path, title }: Workspace) {
  showDialog(
    <PlanDialog
      request={{ action: "put-away-workspace", path }}
      title={t("workspaces.putAwayTitle", { title })}
      lead={t("workspaces.putAwayLead")}
    />,
  );
}

export function regroup() {
  showDialog(
    <PlanDialog
      request={{ action: "regroup" }}
      title={t("workspaces.regroupTitle")}
      lead={t("workspaces.regroupLead")}
    />,
  );
}

export function workspaceMenu(workspace: Workspace): MenuItem[][] {
  const selection = { kind: "workspace", path: workspace.path } as const;
  return [
    [
      {
        label: `${t("action.rename")}…`,
        icon: Pencil,
        blocked: whyReadOnly(),
        run: () => rename(workspace),
      },
      {
        label: t("workspaces.locate"),
        icon: FolderSearch,
        blocked: whyReadOnly(),
        run: () => locate(workspace),
      },
    ],
    [
      { label: t("notes.title"), icon: StickyNote, run: () => showNotes(selection) },
      { label: t("list.exportWorkspace"), icon: Upload, run: () => exportSessions(selection) },
    ],
    [
      {
        label: `${t("action.put-away-workspace")}…`,
        icon: Archive,
        blocked: whyReadOnly(),
        run: () => putAway(workspace),
      },
    ],
  ];
}
