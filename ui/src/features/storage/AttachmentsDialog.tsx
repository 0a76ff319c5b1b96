import { useQuery } from "@tanstack/react-query";
import { ImageOff } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { LostAttachment } from "@/api/generated/LostAttachment";
import { runJob } from "@/api/jobs";
import { useSession } from "@/api/list";
import { HOME } from "@/api/queries";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Failed, Loading } from "@/components/States";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { BatchList } from "@/features/changes/Remarks";
import { whyReadOnly } from "@/features/home/readOnly";
import { facts, titleOf } from "@/i18n/format";

export function AttachmentsDialog() {
  const { t } = useTranslation();
  const query = useQuery({
    queryKey: [...HOME, "attachments"],
    queryFn: ({ signal }) => runJob("preview", (job) => call("attachments", { job }), signal),
    gcTime: 0,
  });
  const { checked = 0, missing = [] } = query.data ?? {};
  const recover = () =>
    showDialog(
      <PlanDialog request={{ action: "recover-attachments" }} title={t("storage.recover")} />,
    );
  const confirm = (
    <Button tone="primary" blocked={whyReadOnly()} onClick={recover}>
      {t("storage.recover")}…
    </Button>
  );
  return (
    <Dialog title={t("storage.check")} size="wide" confirm={missing[0] ? confirm : undefined}>
      {query.isPending && <Loading job="preview" />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && (
        <Notice tone={missing[0] ? "warn" : "ok"}>
          {missing[0]
            ? t("storage.lost", { count: missing.length, checked })
            : t("storage.intact", { count: checked })}
        </Notice>
      )}
      <BatchList items={missing}>
        {(lost) => <LostRow key={lost.sessionId + lost.id + lost.name} lost={lost} />}
      </BatchList>
    </Dialog>
  );
}

function LostRow({ lost: { sessionId, name, corrupt } }: { lost: LostAttachment }) {
  const { t } = useTranslation();
  const session = useSession(sessionId);
  return (
    <li>
      <ImageOff />
      <div>
        <span className="clip">{session ? titleOf(session) : sessionId}</span>
        <small>
          {facts(name ?? t("storage.image"), t(corrupt ? "storage.corrupt" : "storage.missing"))}
        </small>
      </div>
    </li>
  );
}
