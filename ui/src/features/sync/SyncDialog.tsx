import "./sync.css";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { SyncStatus } from "@/api/generated/SyncStatus";
import { runJob } from "@/api/jobs";
import { HOME, overviewQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { showScreen } from "@/app/view";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { closeDialog, Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Segments } from "@/components/Segments";
import { Failed, Loading } from "@/components/States";
import { formatList } from "@/i18n/format";
import { lastSegment, shortPath } from "@/lib/paths";
import { changeSync, syncNow } from "./actions";

export function offerSync(vault: string) {
  showDialog(<SyncDialog vault={vault} />);
}

function SyncDialog({ vault }: { vault: string }) {
  const { t } = useTranslation();
  const query = useQuery({
    queryKey: [...HOME, "computers", vault],
    queryFn: ({ signal }) =>
      runJob("preview", (job) => call("find_computers", { id: vault, job }), signal),
    gcTime: 0,
  });
  const [chosen, choose] = useState<string[] | null>();
  const only = chosen === undefined ? (query.data?.only ?? null) : chosen;

  async function start() {
    await changeSync({ change: "choose", only });
    await changeSync({ change: "turn-on", vault });
    closeDialog();
    showScreen("sync");
    await syncNow();
  }

  return (
    <Dialog
      title={t("sync.offerTitle")}
      lead={t("sync.lead")}
      size="wide"
      confirm={
        <Button tone="primary" disabled={!query.isSuccess || only?.length === 0} onClick={start}>
          {t("sync.start")}
        </Button>
      }
    >
      {query.isPending && <Loading job="preview" />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && <Workspaces status={query.data} only={only} onChange={choose} />}
    </Dialog>
  );
}

interface WorkspacesProps {
  status: SyncStatus;
  only: string[] | null;
  onChange: (only: string[] | null) => void;
}

function Workspaces({ status, only, onChange }: WorkspacesProps) {
  const { t } = useTranslation();
  const here = useQuery(overviewQuery).data?.workspaces.map(({ path }) => path) ?? [];
  const computers = status.computers.filter(({ isRetired }) => !isRetired);
  const isMapped = (folder: string) => status.mappings.some(({ from }) => from === folder);
  const elsewhere = computers.flatMap(({ workspaces }) => workspaces.filter((it) => !isMapped(it)));
  const folders = [...new Set([...here, ...elsewhere])];
  const whereIs = (folder: string) =>
    here.includes(folder)
      ? t("sync.thisComputer")
      : formatList(computers.filter((it) => it.workspaces.includes(folder)).map((it) => it.name));
  return (
    <>
      <Notice tone="info">
        {computers.length === 0
          ? t("sync.aloneHint")
          : t("sync.with", { names: formatList(computers.map(({ name }) => name)) })}
      </Notice>
      <Segments
        label={t("sidebar.workspaces")}
        value={only ? "chosen" : "all"}
        options={[
          ["all", t("sync.all")],
          ["chosen", t("sync.chosen")],
        ]}
        onChange={(choice) => onChange(choice === "all" ? null : [])}
      />
      {only &&
        folders.map((folder) => (
          <Checkbox
            key={folder}
            label={lastSegment(folder)}
            hint={`${shortPath(folder)} · ${whereIs(folder)}`}
            checked={only.includes(folder)}
            onChange={(isOn) =>
              onChange(isOn ? [...only, folder] : only.filter((it) => it !== folder))
            }
          />
        ))}
      <small>{t("sync.noProjectFiles")}</small>
    </>
  );
}
