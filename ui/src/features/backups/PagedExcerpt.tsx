import { useInfiniteQuery } from "@tanstack/react-query";
import { MessageSquareDashed } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { BackupPage } from "@/api/generated/BackupPage";
import { runJob } from "@/api/jobs";
import { HOME } from "@/api/queries";
import { Button } from "@/components/Button";
import { Empty, Failed, Loading } from "@/components/States";
import { Excerpt } from "@/features/transcript/Excerpt";

interface Props {
  /** What tells this conversation from others. */
  name: string[];
  cwd: string | null;
  read: (number: number, job: number) => Promise<BackupPage>;
}

/** A conversation in a backup or an undo copy, a page at a time. */
export function PagedExcerpt({ name, cwd, read }: Props) {
  const { t } = useTranslation();
  const query = useInfiniteQuery({
    queryKey: [...HOME, "excerpt-pages", ...name],
    queryFn: ({ pageParam, signal }) => runJob("preview", (job) => read(pageParam, job), signal),
    initialPageParam: 0,
    getNextPageParam: ({ pages }, loaded) => (loaded.length < pages ? loaded.length : undefined),
    gcTime: 0,
  });
  if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
  if (query.isPending) return <Loading />;
  const entries = query.data.pages.flatMap(({ entries }) => entries);
  if (entries.length === 0)
    return <Empty icon={MessageSquareDashed} title={t("transcript.empty")} />;
  return (
    <Excerpt
      entries={entries}
      secrets={query.data.pages.flatMap(({ secrets }) => secrets)}
      cwd={cwd}
    >
      {query.hasNextPage && (
        <Button disabled={query.isFetching} onClick={() => query.fetchNextPage()}>
          {t("backups.showMore")}
        </Button>
      )}
    </Excerpt>
  );
}
