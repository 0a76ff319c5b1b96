import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { listQuery } from "@/api/list";
import { ActionButton, MoreActions } from "@/features/changes/ActionButtons";
import type { Chosen } from "@/features/changes/chosen";
import type { Rows } from "./useRows";

export function SelectionBar({ chosen, rows }: { chosen: Chosen; rows: Rows }) {
  const { t } = useTranslation();
  const { count = 0, old } = chosen.summary ?? {};
  const ids = chosen.selection.ids ?? [];
  const listed = useQuery({
    ...listQuery(rows.query ? { ...rows.query, ids } : { ids: [] }, { offset: 0, limit: 0 }),
    placeholderData: keepPreviousData,
  });
  const hits = rows.hits.filter(({ id, session }) => session && ids.includes(id)).length;
  const isKnown = chosen.isCurrent && listed.data && !listed.isPlaceholderData;
  const hidden = isKnown ? count - hits - listed.data.total : 0;
  return (
    <div className="selection-bar">
      <div role="status">
        <span className="clip">{t("list.selected", { count })}</span>
        {hidden > 0 && <small className="clip">{t("list.hidden", { count: hidden })}</small>}
      </div>
      <ActionButton name="export" chosen={chosen} />
      <ActionButton name={old === count ? "upgrade" : "move"} chosen={chosen} />
      <ActionButton name="delete" chosen={chosen} />
      <MoreActions chosen={chosen} />
    </div>
  );
}
