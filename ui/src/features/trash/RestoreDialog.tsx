import { useTranslation } from "react-i18next";
import type { TrashEntry } from "@/api/generated/TrashEntry";
import { Checkbox } from "@/components/Checkbox";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { titleOf } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { useTicks } from "@/lib/useTicks";

/** More parts than anyone would choose from one by one. */
const MOST_PARTS = 100;

/** With one entry of several parts, the user can leave some in the trash. */
export function RestoreDialog({ entries }: { entries: TrashEntry[] }) {
  const { t } = useTranslation();
  const parts = entries.flatMap(({ sessions, files }) => [
    ...sessions.map((session) => ({ name: session.id, label: titleOf(session) })),
    ...files.map(({ path }) => ({ name: path, label: shortPath(path) })),
  ]);
  const [ticks, tick] = useTicks(() => parts.map(({ name }) => name));
  const offersParts = entries.length === 1 && parts.length > 1 && parts.length <= MOST_PARTS;
  const only = offersParts ? [...ticks] : undefined;
  return (
    <PlanDialog
      request={{ action: "restore", entries: entries.map(({ id }) => id), only }}
      title={t("trash.restoreTitle")}
      lead={t("trash.restoreLead")}
      listsSessions={!offersParts}
    >
      {() =>
        offersParts &&
        parts.map(({ name, label }) => (
          <Checkbox
            key={name}
            label={label}
            checked={ticks.has(name)}
            onChange={(wanted) => tick([name], wanted)}
          />
        ))
      }
    </PlanDialog>
  );
}
