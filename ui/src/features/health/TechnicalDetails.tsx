import { useTranslation } from "react-i18next";
import type { Finding } from "@/api/generated/Finding";
import { facts } from "@/i18n/format";

const MOST_LINES = 100;

export function TechnicalDetails({ findings }: { findings: Finding[] }) {
  const { t } = useTranslation();
  const lines = [...new Set(findings.map(technicalLine))];
  const rest = lines.splice(MOST_LINES).length;
  if (rest > 0) lines.push(t("count.more", { count: rest }));
  return (
    <details className="technical">
      <summary>{t("common.details")}</summary>
      <pre className="selectable">{lines.join("\n")}</pre>
    </details>
  );
}

function technicalLine({ code, detail, path }: Finding): string {
  return facts(`${code}: ${detail}`, path !== null && !detail.includes(path) && path);
}
