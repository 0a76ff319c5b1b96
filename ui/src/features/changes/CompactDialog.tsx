import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Mode } from "@/api/generated/Mode";
import type { Preview } from "@/api/generated/Preview";
import type { Session } from "@/api/generated/Session";
import { Choice } from "@/components/Choice";
import { Notice } from "@/components/Notice";
import { describeTokens } from "@/features/messages/describe";
import { facts, formatBytes, nameSessions } from "@/i18n/format";
import { PlanDialog } from "./PlanDialog";

const WAYS = ["compressed", "compact", "last"] as const;
const USUAL_TURNS = 10;

interface Props {
  sessions: Session[];
  initial?: { way: Mode | "last"; typed: string };
  replanned?: boolean;
}

export function CompactDialog({ sessions, initial, replanned }: Props) {
  const { t } = useTranslation();
  const longest = sessions.reduce((most, { turns }) => Math.max(most, turns), 0);
  const suggested = Math.min(USUAL_TURNS, Math.ceil(longest / 2) || 1);
  const [way, setWay] = useState(initial?.way ?? "compressed");
  const [typed, setTyped] = useState(initial?.typed ?? String(suggested));
  // Half-typed input must not stand for a harsher cut than the user meant, so it keeps every turn.
  const turns = Math.min(Number(typed) || Infinity, longest);
  const options =
    way === "last" ? { keepLastTurns: turns, mode: null } : { keepLastTurns: null, mode: way };
  return (
    <PlanDialog
      request={{ action: "compact", ids: sessions.map(({ id }) => id), ...options }}
      title={t("compact.title", { what: nameSessions(sessions) })}
      replanned={replanned}
      again={<CompactDialog sessions={sessions} initial={{ way, typed }} replanned />}
      listsSessions={false}
    >
      {(preview, outdated) => (
        <>
          <Saving sessions={sessions} preview={preview} outdated={outdated} />
          <fieldset className="choices">
            <legend>{t("compact.keep")}</legend>
            {WAYS.map((name) => (
              <Choice
                key={name}
                group="compact"
                label={t(`compact.way.${name}`)}
                hint={t(`compact.hint.${name}`)}
                checked={way === name}
                onChoose={() => setWay(name)}
              >
                {name === "last" && (
                  <input
                    type="text"
                    inputMode="numeric"
                    className="field"
                    aria-label={t("compact.turns")}
                    value={typed}
                    onChange={({ target }) => {
                      setTyped(target.value.normalize("NFKC").replace(/\D/g, ""));
                      setWay("last");
                    }}
                  />
                )}
              </Choice>
            ))}
          </fieldset>
          <Notice>{t("compact.original")}</Notice>
        </>
      )}
    </PlanDialog>
  );
}

function Saving(props: { sessions: Session[]; preview: Preview; outdated: boolean }) {
  const { t } = useTranslation();
  const { sessions, preview, outdated } = props;
  const compacted = new Map(preview.sessions.map((session) => [session.id, session]));
  const sum = (amount: (session: Session) => number) =>
    sessions.reduce((total, session) => total + amount(session), 0);
  const bytes = sum((it) => compacted.get(it.id)?.bytes ?? it.bytes);
  const after = sum((it) => compacted.get(it.id)?.bytesAfter ?? it.bytes);
  const turns = sum((it) => compacted.get(it.id)?.turns ?? it.turns);
  const contexts = preview.sessions.flatMap(({ context }) => context ?? []);
  const tokens = contexts[0] && {
    ...contexts[0],
    tokensBefore: contexts.reduce((total, it) => total + it.tokensBefore, 0),
    tokensAfter: contexts.reduce((total, it) => total + it.tokensAfter, 0),
  };
  return (
    <div className="saving" role="status" aria-busy={outdated}>
      <strong>
        {after < bytes
          ? t("compact.saves", { size: formatBytes(bytes - after) })
          : t("compact.savesNothing")}
      </strong>
      <small>
        {facts(
          tokens && describeTokens(tokens),
          compacted.size > 0 ? `${formatBytes(bytes)} → ${formatBytes(after)}` : formatBytes(bytes),
          t("compact.turnsKept", {
            kept: turns,
            turns: t("count.turns", { count: sum((it) => it.turns) }),
          }),
        )}
      </small>
    </div>
  );
}
