import { t } from "i18next";
import type { Failure } from "@/api/generated/Failure";
import type { Finding } from "@/api/generated/Finding";
import type { Note } from "@/api/generated/Note";
import { overviewQuery, queryClient } from "@/api/queries";
import { isFailure } from "@/api/shell";
import { i18n } from ".";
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

export function explainNote(note: Note): string {
  const sentence = t(`note.${note.code}`, { replace: note });
  return "session" in note ? withTitle(sentence, note.session) : sentence;
}

export function explainFinding({ severity, cause }: Finding): string {
  return t(`finding.${severity}`, { cause: t(`cause.${cause}`) });
}

function inChinese<Code extends Failure["code"]>(code: Code, failure: FailureOf<Code>) {
  return zhFailures[code](failure);
}

/** People know a session by its title, and the core by its id. */
function withTitle(sentence: string, id: string, title?: string | null): string {
  const sessions = queryClient.getQueryData(overviewQuery.queryKey)?.sessions;
  const text = title ?? sessions?.find((session) => session.id === id)?.title;
  return text ? sentence.replace(id, () => t("common.quoted", { text })) : sentence;
}
