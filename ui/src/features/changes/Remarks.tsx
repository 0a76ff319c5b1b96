import "./changes.css";
import { CircleAlert, CircleMinus, Info } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { Notice } from "@/api/generated/Notice";
import type { Skipped } from "@/api/generated/Skipped";
import { Button } from "@/components/Button";
import { versionOffer } from "@/features/versions/VersionsDialog";
import { explain, explainNote } from "@/i18n/explain";

const MOST_ROWS = 200;

/** A framed list that stays light however large the batch is. */
export function BatchList<Item>({
  items,
  children,
}: {
  items: Item[];
  children: (item: Item) => ReactNode;
}) {
  const { t } = useTranslation();
  if (items.length === 0) return null;
  return (
    <ul className="batch-list">
      {items.slice(0, MOST_ROWS).map(children)}
      {items.length > MOST_ROWS && (
        <li>
          <small>{t("count.more", { count: items.length - MOST_ROWS })}</small>
        </li>
      )}
    </ul>
  );
}

/** What a change leaves out, and what there is to know about the rest. */
export function Remarks({ skipped, notes }: { skipped: Skipped[]; notes: Notice[] }) {
  const { t } = useTranslation();
  const sentences = [...new Set(notes.map(explainNote))];
  const listed = skipped.filter(({ reason }) => reason !== "already-here");
  if (listed.length < skipped.length) {
    sentences.push(t("restore.alreadyHere", { count: skipped.length - listed.length }));
  }
  return (
    <>
      {listed.length > 0 && <small>{t("outcome.leftOut")}</small>}
      <BatchList items={listed}>
        {({ subject, title, failure, failed }) => {
          const { message, hint } = explain(failure, title);
          return (
            <li key={subject + failure.message} className="selectable">
              {failed ? <CircleAlert className="batch-failed" /> : <CircleMinus />}
              <div>
                {message}
                <small>{hint}</small>
              </div>
              {versionOffer(failure).map(({ label, run }) => (
                <Button key={label} onClick={run}>
                  {label}
                </Button>
              ))}
            </li>
          );
        }}
      </BatchList>
      <BatchList items={sentences}>
        {(note) => (
          <li key={note} className="selectable">
            <Info />
            <div>{note}</div>
          </li>
        )}
      </BatchList>
    </>
  );
}
