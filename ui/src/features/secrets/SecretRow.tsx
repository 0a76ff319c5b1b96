import { KeyRound } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Secret } from "@/api/generated/Secret";
import { useSession } from "@/api/list";
import { openSession } from "@/app/view";
import { Button } from "@/components/Button";
import { whyReadOnly } from "@/features/home/readOnly";
import { showVersions } from "@/features/versions/VersionsDialog";
import { facts, titleOf } from "@/i18n/format";
import { showEraseSecret } from "./EraseSecretDialog";

const KINDS = ["private-key", "api-key", "token", "password"] as const;
/** How many sessions are named at first. Each click names so many times more. */
const FIRST_SESSIONS = 4;

export function SecretRow({ secret }: { secret: Secret }) {
  const { id, kind, preview, sessionIds, onlyInVersionsOf } = secret;
  const { t } = useTranslation();
  const [limit, setLimit] = useState(FIRST_SESSIONS);
  return (
    <div className="record">
      <KeyRound />
      <div>
        <span>
          {t(`secrets.kind.${KINDS.find((known) => known === kind) ?? "password"}`)}{" "}
          <code>{preview}</code>
        </span>
        <div className="health-links">
          {sessionIds.slice(0, limit).map((sessionId) => (
            <HoldingSession
              key={sessionId}
              id={sessionId}
              isVersion={onlyInVersionsOf.includes(sessionId)}
            />
          ))}
          {sessionIds.length > limit && (
            <Button tone="link" onClick={() => setLimit(limit * FIRST_SESSIONS)}>
              {t("count.more", { count: sessionIds.length - limit })}
            </Button>
          )}
        </div>
      </div>
      <Button blocked={whyReadOnly()} onClick={() => showEraseSecret({ ids: [id] })}>
        {t("secrets.erase")}
      </Button>
    </div>
  );
}

function HoldingSession({ id, isVersion }: { id: string; isVersion: boolean }) {
  const { t } = useTranslation();
  const session = useSession(id);
  if (session === undefined) return null;
  if (session === null)
    return <small>{t(isVersion ? "secrets.inVersion" : "secrets.inTrash")}</small>;
  const title = titleOf(session);
  return (
    <Button tone="link" onClick={() => (isVersion ? showVersions(id) : openSession(id))}>
      <span className="clip">{isVersion ? facts(title, t("secrets.inVersion")) : title}</span>
    </Button>
  );
}
