import "./storage.css";
import { useQuery } from "@tanstack/react-query";
import { ChevronDown, History, ImageOff, OctagonX } from "lucide-react";
import { useTranslation } from "react-i18next";
import { runJob } from "@/api/jobs";
import { LIVE } from "@/api/queries";
import { call } from "@/api/shell";
import { showScreen } from "@/app/view";
import { Button } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { DropdownMenu } from "@/components/Menu";
import { Screen } from "@/components/Screen";
import { Failed, Loading } from "@/components/States";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { whyReadOnly } from "@/features/home/readOnly";
import { PurgeUndoDialog } from "@/features/trash/PurgeUndoDialog";
import { AttachmentsDialog } from "./AttachmentsDialog";
import { ActivityChart, SpaceChart } from "./Charts";
import { LargestSessions } from "./LargestSessions";

export function StorageScreen() {
  const { t } = useTranslation();
  const query = useQuery({
    queryKey: [...LIVE, "storage"],
    queryFn: ({ signal }) => runJob("scan", (job) => call("storage", { job }), signal),
    gcTime: 0,
  });
  const clean = () =>
    showDialog(
      <PlanDialog
        request={{ action: "clean" }}
        title={t("action.clean")}
        lead={t("storage.cleanLead")}
      />,
    );
  const more = () => [
    [
      {
        label: `${t("storage.check")}…`,
        icon: ImageOff,
        run: () => showDialog(<AttachmentsDialog />),
      },
    ],
    [
      { label: t("storage.toTrash"), icon: OctagonX, run: () => showScreen("trash") },
      {
        label: `${t("action.purge-undo-copies")}…`,
        icon: History,
        blocked: whyReadOnly(),
        run: () => showDialog(<PurgeUndoDialog />),
      },
    ],
  ];
  const actions = (
    <>
      <DropdownMenu groups={more}>
        <Button>
          {t("storage.more")}
          <ChevronDown />
        </Button>
      </DropdownMenu>
      <Button tone="primary" blocked={whyReadOnly()} onClick={clean}>
        {t("action.clean")}…
      </Button>
    </>
  );
  return (
    <Screen title={t("storage.title")} lead={t("storage.lead")} actions={actions}>
      {query.isPending && <Loading job="scan" />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && (
        <div className="split">
          <LargestSessions />
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls from the keyboard */}
          <section className="charts" aria-label={t("storage.charts")} tabIndex={0}>
            <SpaceChart storage={query.data} />
            <ActivityChart days={query.data.days} />
          </section>
        </div>
      )}
    </Screen>
  );
}
