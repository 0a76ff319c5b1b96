import { useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useTranslation } from "react-i18next";
import { LIVE, trashQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { whyReadOnly } from "@/features/home/readOnly";
import { titleOf } from "@/i18n/format";
import { Reading } from "./Reading";

/** The address of a hit in the trash is `trash:ENTRY:ID`. Undefined once that entry is gone. */
export function useTrashed(address: string | null) {
  const entries = useQuery({ ...trashQuery, enabled: address?.startsWith("trash:") ?? false }).data;
  const entry = entries?.find(({ id }) => address?.startsWith(`trash:${id}:`));
  return entry && address ? { address, entry: entry.id } : undefined;
}

export function TrashedConversation({ address, entry }: { address: string; entry: string }) {
  const { t } = useTranslation();
  const query = useQuery({
    queryKey: [...LIVE, "details", address],
    queryFn: () => call("details", { id: address }),
    gcTime: 0,
  });
  const restore = () =>
    showDialog(
      <PlanDialog
        request={{ action: "restore", entries: [entry] }}
        title={t("trash.restoreTitle")}
        lead={t("trash.restoreLead")}
      />,
    );
  return (
    <>
      <header className="pane-header">
        <div className="selectable">
          <h2 className="clip">{query.data && titleOf(query.data.session)}</h2>
        </div>
        <Button tone="primary" blocked={whyReadOnly()} onClick={restore}>
          {t("action.restore")}
        </Button>
      </header>
      <div className="banners">
        <Notice icon={Trash2}>{t("search.trashNotice")}</Notice>
      </div>
      <Reading session={{ id: address, revision: "trashed" }} query={query} />
    </>
  );
}
