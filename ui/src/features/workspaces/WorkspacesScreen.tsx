import { useQuery } from "@tanstack/react-query";
import { Archive, Ellipsis, Folder, FolderX, X } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { ArchivedWorkspace } from "@/api/generated/ArchivedWorkspace";
import type { Workspace } from "@/api/generated/Workspace";
import { countsQuery } from "@/api/list";
import { LIVE, overviewQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { Badge } from "@/components/Badge";
import { Button, IconButton } from "@/components/Button";
import { DropdownMenu } from "@/components/Menu";
import { RecordList, Screen } from "@/components/Screen";
import { Empty, Failed, Loading } from "@/components/States";
import { perform } from "@/features/changes/run";
import { whyReadOnly } from "@/features/home/readOnly";
import { facts, formatMoment } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { locate, regroup, workspaceMenu } from "./actions";

export function WorkspacesScreen() {
  const { t } = useTranslation();
  const workspaces = useQuery(overviewQuery).data?.workspaces ?? [];
  const counts = useQuery(countsQuery(false)).data;
  const away = useQuery({
    queryKey: [...LIVE, "put-away"],
    queryFn: () => call("put_away_workspaces", {}),
    gcTime: 0,
  });
  const rows = [
    ...workspaces.map((workspace) => {
      const count = counts?.workspaces[workspace.path] ?? 0;
      return { id: workspace.path, row: <Present workspace={workspace} count={count} /> };
    }),
    ...(away.data ?? []).map((it) => ({
      id: `${it.putAwayAt} ${it.path}`,
      row: <Away workspace={it} />,
    })),
  ];
  const actions = Boolean(counts?.ungrouped) && (
    <Button blocked={whyReadOnly()} onClick={regroup}>
      {t("workspaces.regroup")}
    </Button>
  );
  return (
    <Screen title={t("sidebar.workspaces")} lead={t("workspaces.lead")} actions={actions}>
      {away.isPending && <Loading />}
      {away.isError && <Failed error={away.error} retry={away.refetch} />}
      {away.isSuccess && rows.length === 0 && <Empty icon={Folder} title={t("workspaces.empty")} />}
      {away.isSuccess && rows.length > 0 && (
        <RecordList items={rows}>{({ row }) => row}</RecordList>
      )}
    </Screen>
  );
}

function Present({ workspace, count }: { workspace: Workspace; count: number }) {
  const { t } = useTranslation();
  const { title, path, missing } = workspace;
  return (
    <div className="record">
      {missing ? <FolderX /> : <Folder />}
      <div>
        <div className="headline">
          <span className="clip">{title}</span>
          {missing && <Badge tone="warn">{t("workspaces.missing")}</Badge>}
        </div>
        <small className="clip">{facts(t("count.sessions", { count }), shortPath(path))}</small>
      </div>
      {missing && (
        <Button blocked={whyReadOnly()} onClick={() => locate(workspace)}>
          {t("workspaces.locate")}
        </Button>
      )}
      <DropdownMenu groups={() => workspaceMenu(workspace)}>
        <IconButton icon={Ellipsis} label={t("workspaces.actions", { title })} />
      </DropdownMenu>
    </div>
  );
}

function Away({ workspace }: { workspace: ArchivedWorkspace }) {
  const { t } = useTranslation();
  const { title, path, missing, sessions, putAwayAt, fromKit } = workspace;
  return (
    <div className="record">
      <Archive />
      <div>
        <div className="headline">
          <span className="clip">{title}</span>
          <Badge>{t("workspaces.away")}</Badge>
          {fromKit && <Badge>dsh-session-kit</Badge>}
          {missing && <Badge tone="warn">{t("workspaces.missing")}</Badge>}
        </div>
        <small className="clip">
          {facts(
            t("count.sessions", { count: sessions }),
            formatMoment(putAwayAt),
            shortPath(path),
          )}
        </small>
      </div>
      {missing ? (
        <Button blocked={whyReadOnly()} onClick={() => locate(workspace)}>
          {t("workspaces.locate")}
        </Button>
      ) : (
        <Button
          blocked={whyReadOnly()}
          onClick={() => perform({ action: "restore-workspace", path })}
        >
          {t("action.restore")}
        </Button>
      )}
      <IconButton
        icon={X}
        tone="quiet"
        label={t("action.forget-workspace")}
        blocked={whyReadOnly()}
        onClick={() => perform({ action: "forget-workspace", path })}
      />
    </div>
  );
}
