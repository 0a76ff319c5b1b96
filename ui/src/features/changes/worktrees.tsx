import { t } from "i18next";
import type { Request } from "@/api/generated/Request";
import { runJob } from "@/api/jobs";
import { call } from "@/api/shell";
import { showDialog } from "@/components/Dialog";
import { PlanDialog } from "./PlanDialog";

/**
 * Undo cannot bring back a worktree that DSH removes on archiving a session, so such a change
 * asks first. Returns whether it did ask, and so must not run at once.
 */
export async function askIfWorktreeAtRisk(request: Request): Promise<boolean> {
  if (request.action !== "archive" && request.action !== "undo") return false;
  // Performing it reports any failure, after finishing what was interrupted.
  const preview = await runJob("preview", (job) => call("preview", { request, job })).catch(
    () => null,
  );
  if (!preview?.risksWorktree) return false;
  showDialog(
    <PlanDialog
      request={request}
      title={t("outcome.worktreeTitle")}
      lead={t("outcome.worktreeLead")}
    />,
  );
  return true;
}
