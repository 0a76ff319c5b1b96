import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Inspection } from "@/api/generated/Inspection";
import type { Session } from "@/api/generated/Session";
import { inspectionQuery } from "@/api/queries";
import { Failed } from "@/components/States";
import { facts, formatBytes, formatMoment } from "@/i18n/format";

const MOST_FRAMES = 50;

/** A session's generations and frames. Finding them reads the whole log, so it waits to be asked. */
export function Anatomy({ session }: { session: Session }) {
  const { t } = useTranslation();
  const [open, setOpen] = useState(false);
  const query = useQuery({ ...inspectionQuery(session), enabled: open });
  return (
    <details className="anatomy" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{t("anatomy.show")}</summary>
      {query.isLoading && <small role="status">{t("common.loading")}</small>}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && <Files inspection={query.data} />}
    </details>
  );
}

function Files({ inspection: { generations, frames, events } }: { inspection: Inspection }) {
  const { t } = useTranslation();
  const odd = frames.flatMap(({ state, ...frame }, index) =>
    state === "whole" ? [] : [{ ...frame, state, number: index + 1 }],
  );
  const frameCount =
    frames.length === 0
      ? t("anatomy.uncompressed")
      : t("anatomy.frames", { count: frames.length, whole: frames.length - odd.length });
  return (
    <ul>
      {generations.map(({ name, format, bytes, modifiedAt }, index) => (
        <li key={name}>
          <code>{name}</code>
          <small>
            {facts(
              t(index === 0 ? "anatomy.current" : "anatomy.older"),
              `v${format}`,
              formatBytes(bytes),
              formatMoment(modifiedAt),
            )}
          </small>
        </li>
      ))}
      <li>{facts(t("anatomy.events", { count: events }), frameCount)}</li>
      {odd.slice(0, MOST_FRAMES).map(({ state, number, offset, bytes }) => (
        <li key={offset} data-frame={state}>
          {t(`anatomy.${state}`, { number, offset, size: formatBytes(bytes) })}
        </li>
      ))}
      {odd.length > MOST_FRAMES && <li>{t("count.more", { count: odd.length - MOST_FRAMES })}</li>}
    </ul>
  );
}
