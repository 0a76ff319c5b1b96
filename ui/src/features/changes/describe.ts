import { t } from "i18next";
import type { Action } from "@/api/generated/Action";
import type { Affected } from "@/api/generated/Affected";
import type { Operation } from "@/api/generated/Operation";
import type { RepairSummary } from "@/api/generated/RepairSummary";
import type { Request } from "@/api/generated/Request";
import type { SentChanges } from "@/api/generated/SentChanges";
import { overviewQuery, queryClient } from "@/api/queries";
import { formatList, formatSome, nameSessions } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";

export function actionOf({ action }: Request): Action {
  if (action === "relocate-workspace") return "move";
  if (action === "empty-trash") return "purge";
  if (action === "add-note") return "keep-notes";
  return action === "repair-home" || action === "salvage" ? "repair" : action;
}

export function describeOperation(operation: Operation): string {
  const { action, undoes, target, sessions } = operation;
  if (action === "erase-secrets" && operation.conflict) return t("done.eraseSecretsInPart");
  const isUnnamed = action === "undo" && sessions.length === 0 && undoes !== "repair";
  return t(isUnnamed ? "done.undoAny" : `done.${action}`, {
    what: nameSubject(operation),
    target: action === "move" ? nameWorkspace(target ?? "") : (target ?? "…"),
    undone: t(`action.${undoes ?? action}`),
  });
}

/** These concern no session, so "Will pin …" has no words for them. */
const QUEUED_WHOLE = [
  "put-away-workspace",
  "restore-workspace",
  "forget-workspace",
  "rename-workspace",
  "clean",
  "undo",
] as const;

export function describeQueued(operation: Operation): string {
  const { action, undoes, target } = operation;
  const what = nameSubject(operation);
  if (action === "move") return t("queued.move", { what, target: nameWorkspace(target ?? "") });
  const whole = QUEUED_WHOLE.find((name) => name === action);
  if (whole) return t(`queued.${whole}`, { target, undone: t(`action.${undoes ?? action}`) });
  return t("queued.other", { action: t(`action.${action}`).toLowerCase(), what });
}

/** Which of DSH's workspaces have got `sessions`. */
export function describeArrival(sessions: Affected[]): string {
  const folders = [...new Set(sessions.map(({ cwd }) => cwd ?? ""))];
  const names = folders.map((folder) => t("common.quoted", { text: nameWorkspace(folder) }));
  return t("import.arrived", { workspaces: formatSome(names) });
}

function nameWorkspace(folder: string): string {
  const workspaces = queryClient.getQueryData(overviewQuery.queryKey)?.workspaces ?? [];
  return workspaces.find(({ path }) => path === folder)?.title ?? lastSegment(folder);
}

function nameSubject({ action, undoes, sessions }: Operation): string {
  const isOfHome = (undoes ?? action) === "repair" && sessions.length === 0;
  if (isOfHome) return t("repair.theHome");
  return sessions.length === 0 ? t("files.some") : nameSessions(sessions);
}

export function describeKept({ messagesBefore, messagesAfter }: RepairSummary): string {
  if (messagesBefore + messagesAfter === 0) return t("repair.keepsNone");
  return messagesAfter >= messagesBefore
    ? t("repair.keepsAll", { count: messagesAfter })
    : t("repair.keepsSome", { kept: messagesAfter, count: messagesBefore });
}

/** No sentence if the model is sent what it would have been. */
export function describeSent(sent: SentChanges): string[] {
  const counts = (["added", "dropped", "altered", "images", "restoredImages"] as const)
    .filter((change) => sent[change] > 0)
    .map((change) => t(`repair.sent.${change}`, { count: sent[change] }));
  const prompts = sent.queuedPrompts.map((text) => t("repair.sent.queuedPrompt", { text }));
  const changes = [...counts, ...prompts];
  return changes.length > 0 ? [t("repair.sent.changes"), ...changes] : [];
}

export function describeLosses({ turnsWithLoss, turnsUnverified }: RepairSummary): string[] {
  const list = (turns: number[]) =>
    formatList(
      turns.map((turn) => (turn === 0 ? t("repair.opening") : t("repair.turn", { turn }))),
    );
  return [
    turnsWithLoss.length > 0 && t("repair.loss", { turns: list(turnsWithLoss) }),
    turnsUnverified.length > 0 && t("repair.unverified", { turns: list(turnsUnverified) }),
  ].filter((sentence) => sentence !== false);
}

/** Leaves out the subagents that only come along with their parents. */
export function principals(sessions: Affected[]): Affected[] {
  const ids = new Set(sessions.map(({ id }) => id));
  return sessions.filter(({ kind, parent }) => !(kind === "subagent" && parent && ids.has(parent)));
}
