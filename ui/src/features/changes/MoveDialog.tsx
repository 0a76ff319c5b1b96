import { useQuery } from "@tanstack/react-query";
import { Folder, FolderPlus } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { overviewQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { Badge } from "@/components/Badge";
import { closeDialog, Dialog } from "@/components/Dialog";
import { nameSessions } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { perform } from "./run";

export function moveSessions(sessions: Session[], to: string) {
  return perform({ action: "move", ids: sessions.map(({ id }) => id), to });
}

export function MoveDialog({ sessions }: { sessions: Session[] }) {
  const { t } = useTranslation();
  const workspaces = useQuery(overviewQuery).data?.workspaces ?? [];

  async function moveTo(folder: string | null) {
    if (folder === null) return;
    closeDialog();
    await moveSessions(sessions, folder);
  }

  return (
    <Dialog
      title={t("move.title", { what: nameSessions(sessions) })}
      lead={t("move.lead")}
      confirm={null}
    >
      <div className="destinations">
        {workspaces.map(({ path, title, missing }) => {
          const here = sessions.every(({ workspace }) => workspace === path);
          return (
            <button
              key={path}
              type="button"
              disabled={here || missing}
              onClick={() => moveTo(path)}
            >
              <Folder />
              <div>
                <span className="clip">{title}</span>
                <small className="clip">{shortPath(path)}</small>
              </div>
              {(here || missing) && <Badge>{t(here ? "move.here" : "move.missing")}</Badge>}
            </button>
          );
        })}
        <button
          type="button"
          onClick={() => call("pick_folder", { title: t("move.chooseTitle") }).then(moveTo)}
        >
          <FolderPlus />
          {t("move.other")}
        </button>
      </div>
    </Dialog>
  );
}
