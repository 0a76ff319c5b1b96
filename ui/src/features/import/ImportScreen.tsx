import "./import.css";
import { useQuery } from "@tanstack/react-query";
import { ChevronDown, FileArchive, Folder, Inbox, Link, RefreshCw } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Skipped } from "@/api/generated/Skipped";
import { runJob } from "@/api/jobs";
import { LIVE } from "@/api/queries";
import { call } from "@/api/shell";
import { useView } from "@/app/view";
import { Button, IconButton } from "@/components/Button";
import { Dialog, showDialog } from "@/components/Dialog";
import { DropdownMenu } from "@/components/Menu";
import { Notice } from "@/components/Notice";
import { Screen } from "@/components/Screen";
import { Empty, Failed, Loading } from "@/components/States";
import { Remarks } from "@/features/changes/Remarks";
import { ReadOnlyNotice } from "@/features/home/HomeNotices";
import { whyReadOnly } from "@/features/home/readOnly";
import { formatSome } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
import { pickAndImport, pickFolderAndImport } from "./bring";
import { ChatPicker } from "./ChatPicker";
import { ShareDialog } from "./ShareDialog";

export function ImportScreen() {
  const { t } = useTranslation();
  const paths = useView((view) => view.brought);
  const query = useQuery({
    queryKey: [...LIVE, "discovery", paths],
    queryFn: ({ signal }) => runJob("discover", (job) => call("discover", { paths, job }), signal),
    gcTime: 0,
  });
  const others = () => [
    [
      { label: t("import.files"), icon: FileArchive, blocked: whyReadOnly(), run: pickAndImport },
      { label: t("import.folder"), icon: Folder, blocked: whyReadOnly(), run: pickFolderAndImport },
      {
        label: t("import.share"),
        icon: Link,
        blocked: whyReadOnly(),
        run: () => showDialog(<ShareDialog />),
      },
    ],
  ];
  const actions = (
    <>
      <IconButton
        icon={RefreshCw}
        tone="quiet"
        label={t("import.lookAgain")}
        onClick={() => query.refetch()}
      />
      <DropdownMenu groups={others}>
        <Button>
          {t("import.choose")}
          <ChevronDown />
        </Button>
      </DropdownMenu>
    </>
  );
  const { found = [], skipped = [] } = query.data ?? {};
  return (
    <Screen title={t("sidebar.import")} lead={t("import.screenLead")} actions={actions}>
      <div className="import-notices">
        <ReadOnlyNotice />
        {paths.length > 0 && <Brought paths={paths} />}
        {skipped.length > 0 && <Unreadable files={skipped} />}
      </div>
      {query.isPending && <Loading job="discover" />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && found.length === 0 && (
        <Empty icon={Inbox} title={t("import.none")} hint={t("import.noneHint")} />
      )}
      {query.isSuccess && found.length > 0 && (
        <ChatPicker key={paths.join()} chats={found} startsTicked={paths.length > 0} />
      )}
    </Screen>
  );
}

function Brought({ paths }: { paths: string[] }) {
  const { t } = useTranslation();
  const back = (
    <Button tone="link" onClick={() => useView.setState({ brought: [] })}>
      {t("import.lookEverywhere")}
    </Button>
  );
  return (
    <Notice action={back}>{t("import.from", { what: formatSome(paths.map(lastSegment)) })}</Notice>
  );
}

function Unreadable({ files }: { files: Skipped[] }) {
  const { t } = useTranslation();
  const message = t("import.unreadable", { count: files.length });
  const show = () =>
    showDialog(
      <Dialog title={message} size="wide">
        <Remarks skipped={files} notes={[]} />
      </Dialog>,
    );
  const details = (
    <Button tone="link" onClick={show}>
      {t("common.details")}
    </Button>
  );
  return (
    <Notice tone="warn" action={details}>
      {message}
    </Notice>
  );
}
