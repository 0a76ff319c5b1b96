import { t } from "i18next";
import type { Action } from "@/api/generated/Action";
import type { Outcome } from "@/api/generated/Outcome";
import type { Request } from "@/api/generated/Request";
import { runJob } from "@/api/jobs";
import { call, isFailure } from "@/api/shell";
import { refreshHome } from "@/api/updates";
import { openSession } from "@/app/view";
import { dismissToastOf, showToast } from "@/components/toasts";
import { linkOffer } from "@/features/link/install";
import { describeTokens } from "@/features/messages/describe";
import { versionOffer } from "@/features/versions/VersionsDialog";
import { explain } from "@/i18n/explain";
import { facts } from "@/i18n/format";
import {
  actionOf,
  describeArrival,
  describeOperation,
  describeQueued,
  principals,
} from "./describe";
import { isHeldUp } from "./preview";
import { report } from "./report";
import { askIfRisky } from "./risks";

/** The keyboard undoes only these, so that a slip cannot reverse something from last week. */
const madeHere = new Set<number>();

/** Runs a reversible change at once, and leaves a toast that can undo it. */
export async function perform(request: Request) {
  if (await askIfRisky(request)) return null;
  return change(actionOf(request), (job) => call("perform", { request, job }));
}

/** Runs the plan that the user has seen. */
export function applyPlan(action: Action, plan: string) {
  return change(action, (job) => call("apply", { plan, job }));
}

export function undo(operation: number) {
  madeHere.delete(operation);
  dismissToastOf(operation);
  return perform({ action: "undo", operation });
}

export async function undoLatest() {
  const latest = [...madeHere].at(-1);
  if (latest !== undefined) await undo(latest);
}

export function forgetChanges() {
  madeHere.clear();
}

async function change(action: Action, work: (job: number) => Promise<Outcome>) {
  try {
    const outcome = await runJob(action, work);
    announce(action, outcome);
    return outcome;
  } catch (error) {
    const actions = isFailure(error) ? versionOffer(error) : [];
    if (actions.length === 0) throw error;
    showToast({ ...explain(error), failed: true, actions });
    return null;
  } finally {
    void refreshHome();
  }
}

function announce(action: Action, outcome: Outcome) {
  const { operation, waits, skipped } = outcome;
  if (!operation) {
    return skipped.length > 0
      ? report(null, outcome)
      : showToast({ message: t("outcome.nothing") });
  }
  const message = waits === "everything" ? describeQueued(operation) : describeOperation(operation);
  const undoable = action !== "undo" && operation.noUndo === null;
  const arrives = ["import", "restore-version", "branch"].includes(action);
  const [context, ...otherContexts] = outcome.sessions.flatMap((it) => it.context ?? []);
  const arrivals = arrives ? principals(outcome.sessions) : [];
  const newest = arrivals.at(-1);
  if (undoable) madeHere.add(operation.id);
  report(
    {
      message: operation.state === "cancelled" ? t("outcome.undone") : message,
      operation: operation.id,
      hint: facts(
        action === "import" && arrivals.length > 0 && describeArrival(arrivals),
        context && otherContexts.length === 0 && describeTokens(context),
        waits === "registry" && t("waits.registry"),
      ),
      actions: [
        ...(newest ? [{ label: t("import.show"), run: () => openSession(newest.id) }] : []),
        ...versionOffer(skipped[0]?.failure),
        ...(isHeldUp(outcome) ? linkOffer() : []),
        ...(undoable ? [{ label: t("common.undo"), run: () => undo(operation.id) }] : []),
      ],
    },
    outcome,
  );
}
