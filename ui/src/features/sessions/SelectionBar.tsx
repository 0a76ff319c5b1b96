import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { ActionButton, MoreActions } from "@/features/changes/ActionButtons";
import { isOld } from "@/features/changes/UpgradeDialog";

export function SelectionBar({ selected, rows }: { selected: Session[]; rows: Session[] }) {
  const { t } = useTranslation();
  const shown = new Set(rows.map(({ id }) => id));
  const hidden = selected.filter(({ id }) => !shown.has(id)).length;
  return (
    <div className="selection-bar">
      <div role="status">
        <span className="clip">{t("list.selected", { count: selected.length })}</span>
        {hidden > 0 && <small className="clip">{t("list.hidden", { count: hidden })}</small>}
      </div>
      <ActionButton name="export" sessions={selected} />
      <ActionButton name={selected.every(isOld) ? "upgrade" : "move"} sessions={selected} />
      <ActionButton name="delete" sessions={selected} />
      <MoreActions sessions={selected} />
    </div>
  );
}
