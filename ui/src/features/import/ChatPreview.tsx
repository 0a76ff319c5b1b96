import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import type { DiscoveredChat } from "@/api/generated/DiscoveredChat";
import { runJob } from "@/api/jobs";
import { HOME } from "@/api/queries";
import { call } from "@/api/shell";
import { openSession } from "@/app/view";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { Failed, Loading } from "@/components/States";
import { Excerpt } from "@/features/transcript/Excerpt";
import { shortPath } from "@/lib/paths";

export function ChatPreview({ chat }: { chat: DiscoveredChat }) {
  const { t } = useTranslation();
  const { path, id, updatedAt } = chat;
  const query = useQuery({
    queryKey: [...HOME, "chat", path, id, updatedAt],
    queryFn: ({ signal }) =>
      runJob("preview", (job) => call("preview_chat", { path, id, job }), signal),
    gcTime: 0,
  });
  if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
  if (query.isPending) return <Loading />;
  const open = chat.status !== "new" && (
    <Button tone="link" onClick={() => openSession(chat.session)}>
      {t("import.openSession")}
    </Button>
  );
  return (
    <Excerpt entries={query.data} cwd={chat.folder}>
      <div className="entry">
        <Notice action={open}>
          {t("import.previewEnd")} {t("import.from", { what: shortPath(path) })}
        </Notice>
      </div>
    </Excerpt>
  );
}
