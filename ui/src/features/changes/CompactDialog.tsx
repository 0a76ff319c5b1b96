import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Mode } from "@/api/generated/Mode";
import type { Preview } from "@/api/generated/Preview";
import type { Session } from "@/api/generated/Session";
import { Choice } from "@/components/Choice";
import { Notice } from "@/components/Notice";
import { facts, formatBytes, nameSessions } from "@/i18n/format";
import { PlanDialog } from "./PlanDialog";

const WAYS = ["compressed", "compact", "last"] as const;
const USUAL_TURNS = 10;

interface Props {
  session: Session;
  initial?: { way: Mode | "last"; typed: string };
  replanned?: boolean;
}

export function CompactDialog({ session, initial, replanned }: Props) {
  const { t } = useTranslation();
  const suggested = Math.min(USUAL_TURNS, Math.ceil(session.turns / 2) || 1);
  const [way, setWay] = useState(initial?.way ?? "compressed");
  const [typed, setTyped] = useState(initial?.typed ?? String(suggested));
  // Half-typed input must not stand for a harsher cut than the user meant, so it keeps every turn.
  const turns = Math.min(Number(typed) || Infinity, session.turns);
  const options =
    way === "last" ? { keepLastTurns: turns, mode: null } : { keepLastTurns: null, mode: way };
  return (
    <PlanDialog
      request={{ action: "compact", id: session.id, ...options }}
      title={t("compact.title", { what: nameSessions([session]) })}
      replanned={replanned}
      again={<CompactDialog session={session} initial={{ way, typed }} replanned />}
      listsSessions={false}
    >
      {(preview, outdated) => (
        <>
          <Saving session={session} preview={preview} outdated={outdated} />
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

function Saving(props: { session: Session; preview: Preview; outdated: boolean }) {
  const { t } = useTranslation();
  const { session, preview, outdated } = props;
  const [compacted] = preview.sessions;
  const { bytes, turns } = compacted ?? session;
  const after = compacted?.bytesAfter ?? bytes;
  return (
    <div className="saving" role="status" aria-busy={outdated}>
      <strong>
        {after < bytes
          ? t("compact.saves", { size: formatBytes(bytes - after) })
          : t("compact.savesNothing")}
      </strong>
      <small>
        {facts(
          compacted ? `${formatBytes(bytes)} → ${formatBytes(after)}` : formatBytes(bytes),
          t("compact.turnsKept", {
            kept: turns,
            turns: t("count.turns", { count: session.turns }),
          }),
        )}
      </small>
    </div>
  );
}
