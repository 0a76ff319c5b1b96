import { t } from "i18next";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { FolderFix } from "@/api/generated/FolderFix";
import type { Preview } from "@/api/generated/Preview";
import type { Request } from "@/api/generated/Request";
import type { Session } from "@/api/generated/Session";
import { Choice } from "@/components/Choice";
import { showDialog } from "@/components/Dialog";
import { nameSessions } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { PlanDialog } from "./PlanDialog";

export function showRepair(sessions: Session[]) {
  const ids = sessions.map(({ id }) => id);
  show({ ids }, t("repair.title", { what: nameSessions(sessions) }), t("repair.lead"));
}

export function showRepairAll() {
  show({ ids: [] }, t("health.repairAll"), t("repair.lead"));
}

export function showFolderRemedy(ids: string[], folders: FolderFix) {
  const what = t("count.sessions", { count: ids.length });
  const [title, lead] =
    folders.kind === "create"
      ? [t("repair.createTitle", { what }), t("repair.createLead")]
      : [t("move.title", { what }), t("repair.moveLead", { path: shortPath(folders.path) })];
  show({ ids, folders }, title, lead);
}

export function showRepairHome() {
  showDialog(
    <PlanDialog
      request={{ action: "repair-home" }}
      title={t("repair.homeTitle")}
      lead={t("repair.lead")}
    />,
  );
}

type Repair = Extract<Request, { action: "repair" }>;

function show(repair: Omit<Repair, "action">, title: string, lead: string) {
  showDialog(<RepairDialog initial={{ action: "repair", ...repair }} title={title} lead={lead} />);
}

interface Props {
  initial: Repair;
  title: string;
  lead: string;
  replanned?: boolean;
}

function RepairDialog({ initial, ...props }: Props) {
  const { t } = useTranslation();
  const [request, setRequest] = useState(initial);
  const asksSplit = ({ sessions }: Preview) =>
    request.split !== undefined || sessions.some(({ repair }) => repair && repair.writers > 1);
  return (
    <PlanDialog
      {...props}
      request={request}
      again={<RepairDialog {...props} initial={request} replanned />}
    >
      {(preview) =>
        asksSplit(preview) && (
          <fieldset className="choices">
            <legend>{t("repair.writers")}</legend>
            {(["together", "split"] as const).map((way) => (
              <Choice
                key={way}
                group="writers"
                label={t(`repair.${way}`)}
                hint={t(`repair.${way}Hint`)}
                checked={(way === "split") === Boolean(request.split)}
                onChoose={() => setRequest({ ...request, split: way === "split" })}
              />
            ))}
          </fieldset>
        )
      }
    </PlanDialog>
  );
}
