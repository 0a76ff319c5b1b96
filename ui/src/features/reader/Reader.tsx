import { useQuery } from "@tanstack/react-query";
import "./reader.css";
import { Info } from "lucide-react";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";
import type { Details } from "@/api/generated/Details";
import type { Session } from "@/api/generated/Session";
import { byIds, useSession } from "@/api/list";
import { detailsQuery } from "@/api/queries";
import { useView } from "@/app/view";
import { Boundary } from "@/components/Boundary";
import { Button, IconButton } from "@/components/Button";
import { ActionButton, MoreActions } from "@/features/changes/ActionButtons";
import { whyBlocked } from "@/features/changes/actions";
import { useChosen } from "@/features/changes/chosen";
import { Composer } from "@/features/link/Composer";
import { Owner } from "@/features/messages/MessageMenu";
import { shareTurns } from "@/features/share/ShareDialog";
import { formatEstimate } from "@/features/usage/format";
import { sessionCostQuery } from "@/features/usage/queries";
import { facts, formatCompact, titleOf } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
import { Banners } from "./Banners";
import { DetailsPanel } from "./DetailsPanel";
import { NothingOpen } from "./NothingOpen";
import { Reading } from "./Reading";
import { TrashedConversation, useTrashed } from "./TrashedConversation";

export function Reader() {
  const { t } = useTranslation();
  const cursor = useView((view) => view.selection.cursor);
  const session = useSession(cursor);
  const trashed = useTrashed(cursor);
  return (
    <main className="reader" aria-label={t("reader.label")}>
      {session || trashed ? (
        <Boundary key={cursor}>
          {session && <Conversation session={session} />}
          {trashed && <TrashedConversation {...trashed} />}
        </Boundary>
      ) : (
        session === null && <NothingOpen />
      )}
    </main>
  );
}

function Conversation({ session }: { session: Session }) {
  const query = useQuery(detailsQuery(session));
  const showDetails = useView((view) => view.showDetails);
  const details = query.data;
  // Whatever keeps a title from being added to a log keeps all else from it too.
  const blocked = whyBlocked("rename", useChosen(byIds([session.id])).summary);
  const { id, kind } = session;
  const images = details?.hiddenImages.join(" ") ?? "";
  const owner = useMemo(
    () => ({ id, isSubagent: kind === "subagent", hiddenImages: images.split(" "), blocked }),
    [id, kind, images, blocked],
  );
  return (
    <>
      <Header session={session} details={details} />
      {showDetails && details && <DetailsPanel session={session} details={details} />}
      <Banners session={session} findings={details?.findings ?? []} />
      <Owner value={owner}>
        <Reading session={session} query={query} />
      </Owner>
      <Composer session={session} />
    </>
  );
}

function Header({ session, details }: { session: Session; details: Details | undefined }) {
  const { t } = useTranslation();
  const showDetails = useView((view) => view.showDetails);
  const chosen = useChosen(byIds([session.id]));
  const tokens = details ? Object.values(details.tokens).reduce((sum, count) => sum + count) : 0;
  const { cost, currency = "CNY" } = useQuery(sessionCostQuery(session)).data ?? {};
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
            typeof cost === "number" && formatEstimate(cost, currency),
          )}
        </p>
      </div>
      <Button
        blocked={session.turns === 0 ? t("transcript.empty") : undefined}
        onClick={() => shareTurns(session.id, 1)}
      >
        {t("sharing.button")}
      </Button>
      <ActionButton name="open-in-dsh" chosen={chosen} tone="primary" />
      <IconButton
        icon={Info}
        label={t("common.details")}
        aria-expanded={showDetails}
        onClick={() => useView.setState({ showDetails: !showDetails })}
      />
      <MoreActions chosen={chosen} />
    </header>
  );
}
