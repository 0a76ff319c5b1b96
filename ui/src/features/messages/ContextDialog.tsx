import "./messages.css";
import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import type { ContextReport } from "@/api/generated/ContextReport";
import type { HeavyMessage } from "@/api/generated/HeavyMessage";
import type { Session } from "@/api/generated/Session";
import { byIds } from "@/api/list";
import { LIVE } from "@/api/queries";
import { call } from "@/api/shell";
import { openMessage } from "@/app/view";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { closeDialog, Dialog } from "@/components/Dialog";
import { Failed, Loading } from "@/components/States";
import { whyBlocked } from "@/features/changes/actions";
import { useChosen } from "@/features/changes/chosen";
import { perform } from "@/features/changes/run";
import { nameSessions } from "@/i18n/format";
import { formatTokens } from "./describe";

/** An excerpt takes up to about half of this. */
const LONG_TOKENS = 2000;

/** How full a session's next request is, and which of its messages weigh most. */
export function ContextDialog({ session }: { session: Session }) {
  const { t } = useTranslation();
  const { id } = session;
  const query = useQuery({
    queryKey: [...LIVE, "context", id],
    queryFn: () => call("context", { id }),
    gcTime: 0,
  });
  return (
    <Dialog
      title={t("context.title", { what: nameSessions([session]) })}
      lead={t("context.lead")}
      size="wide"
    >
      {query.isPending && <Loading />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && <Report id={id} report={query.data} />}
    </Dialog>
  );
}

function Report({ id, report }: { id: string; report: ContextReport }) {
  const { t } = useTranslation();
  const { limit, messages, hidden, heaviest } = report;
  const tokens = formatTokens(report.tokens);
  const blocked = whyBlocked("rename", useChosen(byIds([id])).summary);
  return (
    <div className="context-report">
      <strong>
        {limit === null
          ? t("context.total", { tokens })
          : t("context.ofLimit", { tokens, limit: formatTokens(limit) })}
      </strong>
      {limit !== null && <progress value={report.tokens} max={limit} />}
      <small>{t("context.messages", { count: messages, hidden })}</small>
      {heaviest.length > 0 && <h3>{t("context.heaviest")}</h3>}
      <ul>
        {heaviest.map((message) => (
          <HeavyRow key={message.id} sessionId={id} message={message} blocked={blocked} />
        ))}
      </ul>
    </div>
  );
}

function HeavyRow(props: { sessionId: string; message: HeavyMessage; blocked?: string }) {
  const { t } = useTranslation();
  const { sessionId, message, blocked } = props;
  const { id: key, turn, tokens, tools, start, shortened } = message;
  const hide = (shorten: boolean) =>
    perform({ action: "hide", id: sessionId, messages: [key], shorten });
  function open() {
    closeDialog();
    openMessage({ sessionId, turn, key });
  }
  return (
    <li>
      <span className="tokens">{formatTokens(tokens)}</span>
      <Button tone="link" onClick={open}>
        {t("transcript.turn", { turn })}
      </Button>
      <span className="clip">
        {tools.length > 0 && <code>{tools.join(", ")}</code>} {start}
      </span>
      {shortened && <Badge>{t("context.shortened")}</Badge>}
      {!shortened && tokens > LONG_TOKENS && (
        <Button blocked={blocked} onClick={() => hide(true)}>
          {t("context.shorten")}
        </Button>
      )}
      <Button blocked={blocked} onClick={() => hide(false)}>
        {t("context.hide")}
      </Button>
    </li>
  );
}
