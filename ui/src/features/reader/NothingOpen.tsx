import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useTranslation } from "react-i18next";
import { countsQuery } from "@/api/list";
import { overviewQuery } from "@/api/queries";
import { showScreen } from "@/app/view";
import { Button } from "@/components/Button";
import { Empty } from "@/components/States";
import { pickFolderAndRestore } from "@/features/backups/RestoreDialog";
import { Overview } from "@/features/overview/Overview";

export function NothingOpen() {
  const { t } = useTranslation();
  const isLookedAt = useQuery(overviewQuery).isSuccess;
  const isHomeEmpty = useQuery(countsQuery(true)).data?.all === 0 && isLookedAt;
  if (!isHomeEmpty) return <Overview isLookedAt={isLookedAt} />;
  return (
    <Empty icon={Download} title={t("reader.bring")}>
      <Button tone="primary" onClick={() => showScreen("import")}>
        {t("reader.fromOtherTools")}
      </Button>
      <Button onClick={pickFolderAndRestore}>{t("restore.fromBackup")}</Button>
    </Empty>
  );
}
