import { t } from "i18next";
import type { Cause } from "@/api/generated/Cause";
import type { Finding } from "@/api/generated/Finding";
import type { Notice } from "@/api/generated/Notice";
import { isFailure } from "@/api/shell";
import { knownTitle } from "@/api/titles";
import { shortPath } from "@/lib/paths";
import { formatBytes } from "./format";
import { hasMessage } from "./messages";

export interface Explanation {
  message: string;
  hint: string;
}

/** Words for anything thrown. `title` names a session that is not in the home, as in an import. */
export function explain(error: unknown, title?: string | null): Explanation {
  if (!isFailure(error)) return { message: t("common.unexpected"), hint: String(error) };
  // An operation's number is an id, and takes no commas.
  const fields = { ...error, ...("operation" in error && { operation: String(error.operation) }) };
  let message = t(`error.${error.code}`, fields);
  if ("existing" in error) message = withTitle(message, error.existing);
  if ("id" in error) message = withTitle(message, error.id, title);
  return { message, hint: t(`error.${error.code}.hint`, fields) };
}

export function explainNote(note: Notice): string {
  const fields = {
    ...note,
    ...("path" in note && { path: shortPath(note.path) }),
    ...("bytes" in note && { size: formatBytes(note.bytes) }),
    ...("loss" in note && { loss: t(`import.loss.${note.loss}`) }),
  };
  const sentence = t(`note.${note.code}`, fields);
  if (note.code === "accounted" && note.leftOut.length > 0) {
    const each = note.leftOut.map(({ reason, count }) =>
      t("import.omittedOne", { reason: t(`import.loss.${reason}`), count }),
    );
    return t("import.omitted", { sentence, reasons: each.join(t("import.omittedJoin")) });
  }
  return "session" in note ? withTitle(sentence, note.session) : sentence;
}

const OF_THE_PROVIDER: Cause[] = [
  "too-long",
  "content-filter",
  "empty-reply",
  "no-credit",
  "bad-key",
  "outage",
  "provider-refuses",
];

/** Whether it says why the provider refused the last turns. */
export function isFailingTurns({ cause }: Finding): boolean {
  return OF_THE_PROVIDER.includes(cause);
}

export function explainFinding(finding: Finding): string {
  const { severity, cause } = finding;
  return t(`finding.${isFailingTurns(finding) ? "stuck" : severity}`, {
    cause: t(`cause.${cause}`),
  });
}

/** The cause alone, as a sentence. */
export function explainCause({ cause, sessionId }: Finding): string {
  const isStray = sessionId === null && (cause === "misplaced" || cause === "unreadable");
  const clause = t(isStray ? `homeCause.${cause}` : `cause.${cause}`);
  return t("common.sentence", { text: clause.charAt(0).toUpperCase() + clause.slice(1) });
}

/** What Repair does about a finding. */
export function explainRemedy({ cause }: Finding): string {
  const key = `remedy.${cause}`;
  return t(hasMessage("en", key) ? key : "remedy.rebuild");
}

/** What the user can do about a finding that Repair leaves. */
export function adviseOn({ cause, code }: Finding): string {
  if (code === "linked-folder") return t("advice.link");
  const key = `advice.${cause}`;
  return t(hasMessage("en", key) ? key : "advice.other");
}

/** People know a session by its title, and the core by its id. */
function withTitle(sentence: string, id: string, title?: string | null): string {
  const text = title ?? knownTitle(id);
  return text ? sentence.replace(id, () => t("common.quoted", { text })) : sentence;
}
