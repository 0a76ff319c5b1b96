import { t } from "i18next";
import type { Failure } from "@/api/generated/Failure";
import type { Finding } from "@/api/generated/Finding";
import type { Notice } from "@/api/generated/Notice";
import { isFailure } from "@/api/shell";
import { knownTitle } from "@/api/titles";
import { shortPath } from "@/lib/paths";
import { i18n } from ".";
import { en } from "./en";
import { formatBytes } from "./format";
import { type FailureOf, zhFailures } from "./zh-failures";

export interface Explanation {
  message: string;
  hint: string;
}

/** Words for anything thrown. `title` names a session that is not in the home, as in an import. */
export function explain(error: unknown, title?: string | null): Explanation {
  if (!isFailure(error)) return { message: t("common.unexpected"), hint: String(error) };
  const inEnglish = [error.message, error.hint] as const;
  let [message, hint] = i18n.language === "en" ? inEnglish : inChinese(error.code, error);
  if ("existing" in error) message = withTitle(message, error.existing);
  if ("id" in error) message = withTitle(message, error.id, title);
  return { message, hint };
}

export function explainNote(note: Notice): string {
  const replace = {
    ...note,
    ...("path" in note && { path: shortPath(note.path) }),
    ...("bytes" in note && { size: formatBytes(note.bytes) }),
  };
  const sentence = t(`note.${note.code}`, { replace });
  if (note.code === "accounted" && note.leftOut.length > 0) {
    const each = note.leftOut.map((replace) => t("import.omittedOne", { replace }));
    return t("import.omitted", { sentence, reasons: each.join(t("import.omittedJoin")) });
  }
  return "session" in note ? withTitle(sentence, note.session) : sentence;
}

export function explainFinding({ severity, cause }: Finding): string {
  return t(`finding.${severity}`, { cause: t(`cause.${cause}`) });
}

/** The cause alone, as a sentence. */
export function explainCause({ cause, sessionId }: Finding): string {
  const isStray = sessionId === null && (cause === "misplaced" || cause === "unreadable");
  const clause = t(isStray ? `homeCause.${cause}` : `cause.${cause}`);
  return t("common.sentence", { text: clause.charAt(0).toUpperCase() + clause.slice(1) });
}

/** What Repair does about a finding. */
export function explainRemedy({ cause }: Finding): string {
  return t(isKeyOf(en.remedy, cause) ? `remedy.${cause}` : "remedy.rebuild");
}

/** What the user can do about a finding that Repair leaves. */
export function adviseOn({ cause, code }: Finding): string {
  if (code === "linked-folder") return t("advice.link");
  return t(isKeyOf(en.advice, cause) ? `advice.${cause}` : "advice.other");
}

function isKeyOf<Words extends object>(words: Words, key: PropertyKey): key is keyof Words {
  return key in words;
}

function inChinese<Code extends Failure["code"]>(code: Code, failure: FailureOf<Code>) {
  return zhFailures[code](failure);
}

/** People know a session by its title, and the core by its id. */
function withTitle(sentence: string, id: string, title?: string | null): string {
  const text = title ?? knownTitle(id);
  return text ? sentence.replace(id, () => t("common.quoted", { text })) : sentence;
}
