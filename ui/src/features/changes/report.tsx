import { t } from "i18next";
import type { Notice } from "@/api/generated/Notice";
import type { Skipped } from "@/api/generated/Skipped";
import { Dialog, showDialog } from "@/components/Dialog";
import { showToast, type Toast } from "@/components/toasts";
import { explain, explainNote } from "@/i18n/explain";
import { facts } from "@/i18n/format";
import { Remarks } from "./Remarks";

/**
 * Says what was done, and leads to what was left out or is worth knowing.
 * If nothing was `done`, the first reason is the news.
 */
export function report(
  done: Omit<Toast, "id"> | null,
  effect: { skipped: Skipped[]; notes: Notice[] },
) {
  const skipped = effect.skipped.filter(
    ({ reason }) => !done || (reason !== "unchanged" && reason !== "already-here"),
  );
  const { notes } = effect;
  const [first] = skipped;
  const toast = done ?? (first && { ...explain(first.failure, first.title), failed: first.failed });
  if (!toast) return;

  const unsaid = done ? skipped.length > 0 || notes.length > 1 : skipped.length > 1;
  const details = {
    label: t("common.details"),
    run: () =>
      showDialog(
        <Dialog title={done?.message ?? t("common.details")} size="wide">
          <Remarks skipped={skipped} notes={notes} />
        </Dialog>,
      ),
  };
  showToast({
    ...toast,
    hint: facts(
      toast.hint,
      notes[0] && explainNote(notes[0]),
      unsaid && skipped.length > 0 && t("outcome.skipped", { count: skipped.length }),
    ),
    actions: [...(unsaid ? [details] : []), ...(done?.actions ?? [])],
  });
}
