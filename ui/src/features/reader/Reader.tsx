import "./reader.css";
import { useQuery } from "@tanstack/react-query";
import { BookOpenText, Info } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Details } from "@/api/generated/Details";
import type { Session } from "@/api/generated/Session";
import { detailsQuery } from "@/api/queries";
import { useView } from "@/app/view";
import { Boundary } from "@/components/Boundary";
import { IconButton } from "@/components/Button";
import { Empty, Failed, Loading } from "@/components/States";
import { ActionButton, MoreActions } from "@/features/changes/ActionButtons";
import { useSession } from "@/features/sessions/useSession";
import { Transcript } from "@/features/transcript/Transcript";
import { facts, formatCompact, titleOf } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
import { Banners } from "./Banners";
import { DetailsPanel } from "./DetailsPanel";

export function Reader() {
  const { t } = useTranslation();
  const session = useSession(useView((view) => view.selection.cursor));
  return (
    <main className="reader" aria-label={t("reader.label")}>
      {session ? (
        <Boundary key={session.id}>
          <Conversation session={session} />
        </Boundary>
      ) : (
        <Empty icon={BookOpenText} title={t("reader.none")} hint={t("reader.noneHint")} />
      )}
    </main>
  );
}

function Conversation({ session }: { session: Session }) {
  const query = useQuery(detailsQuery(session));
  const showDetails = useView((view) => view.showDetails);
  const details = query.data;
  return (
    <>
      <Header session={session} details={details} />
      {showDetails && details && <DetailsPanel session={session} details={details} />}
      <Banners session={session} findings={details?.findings ?? []} />
      {query.isPending && <Loading />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && <Transcript key={query.data.edition} details={query.data} />}
    </>
  );
}

function Header({ session, details }: { session: Session; details: Details | undefined }) {
  const { t } = useTranslation();
  const showDetails = useView((view) => view.showDetails);
  const tokens = details ? Object.values(details.tokens).reduce((sum, count) => sum + count) : 0;
  return (
    <header className="pane-header">
      <div className="selectable">
        <h2 className="clip">{titleOf(session)}</h2>
        <p className="clip" title={session.cwd ?? undefined}>
          {facts(
            session.cwd && lastSegment(session.cwd),
            details?.model,
            session.turns > 0 && t("count.turns", { count: session.turns }),
            tokens > 0 && t("count.tokens", { amount: formatCompact(tokens) }),
          )}
        </p>
      </div>
      <ActionButton name="copy-mention" sessions={[session]} />
      <ActionButton name="export" sessions={[session]} tone="primary" />
      <IconButton
        icon={Info}
        label={t("common.details")}
        aria-expanded={showDetails}
        onClick={() => useView.setState({ showDetails: !showDetails })}
      />
      <MoreActions sessions={[session]} />
    </header>
  );
}
