import { t } from "i18next";
import type { Failure } from "@/api/generated/Failure";
import { runJob } from "@/api/jobs";
import { call, isFailure } from "@/api/shell";
import { showToast, type Toast } from "@/components/toasts";
import { perform } from "@/features/changes/run";
import { explain } from "@/i18n/explain";
import { linkOffer } from "./install";

/** Says that DSH shows the session only once its page has said so, and otherwise what to do. */
export async function openInDsh(id: string) {
  try {
    await runJob("open", (job) => call("open_in_dsh", { id, job }));
    showToast({ message: t("link.opened") });
  } catch (error) {
    if (!isFailure(error) || error.code === "cancelled") throw error;
    showToast({ ...explain(error), failed: true, actions: remedies(error, () => openInDsh(id)) });
  }
}

function remedies(failure: Failure, retry: () => unknown): Toast["actions"] {
  switch (failure.code) {
    case "link-needed":
    case "link-outdated":
      return linkOffer(retry);
    case "open-archived": {
      const run = async () =>
        (await perform({ action: "unarchive", ids: [failure.id] })) && retry();
      return [{ label: t("link.unarchiveAndOpen"), run }];
    }
    case "dsh-stopped":
    case "no-dsh-page":
      return [{ label: t("common.retry"), run: retry }];
    default:
      return [];
  }
}
