import { t } from "i18next";
import type { Request } from "@/api/generated/Request";
import { glance } from "@/api/previews";
import { showDialog } from "@/components/Dialog";
import { PlanDialog } from "./PlanDialog";

/**
 * A change that otherwise runs at once asks first if DSH may remove a worktree, which undo cannot
 * bring back, or if DSH would no longer start. Returns whether it did ask.
 */
export async function askIfRisky(request: Request): Promise<boolean> {
  if (request.action !== "archive" && request.action !== "undo") return false;
  // Performing it reports any failure, after finishing what was interrupted.
  const preview = await glance(request).catch(() => null);
  const stopsDsh = preview?.notes.some(({ code }) => code === "stops-dsh-again");
  if (!stopsDsh && !preview?.risksWorktree) return false;
  const risk = stopsDsh ? "stopsDsh" : "worktree";
  showDialog(
    <PlanDialog
      request={request}
      title={t(`outcome.${risk}Title`)}
      lead={t(`outcome.${risk}Lead`)}
    />,
  );
  return true;
}
