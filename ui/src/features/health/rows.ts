import type { Finding } from "@/api/generated/Finding";
import type { Secret } from "@/api/generated/Secret";
import { groupFindings, type Problem } from "./problems";

const SECTIONS = [
  "stops-dsh",
  "gone",
  "will-not-open",
  "cannot-continue",
  "stuck",
  "opens-in-part",
  "folders",
  "harmless",
] as const;
export type Section = (typeof SECTIONS)[number];

export type Row =
  | { kind: "heading"; id: Section; problems: Problem[] }
  | { kind: "old"; id: "old"; count: number }
  | { kind: "secrets"; id: "secrets"; count: number }
  | { kind: "secret"; id: string; secret: Secret }
  | Problem;

/** The Health screen from top to bottom, flat so that it can be scrolled virtually. */
export function healthRows(findings: Finding[], oldSessions: number, showHarmless: boolean): Row[] {
  const all = groupFindings(findings);
  return SECTIONS.flatMap((id): Row[] => {
    const problems = all.filter((problem) => sectionOf(problem) === id);
    const heading: Row[] = problems.length > 0 ? [{ kind: "heading", id, problems }] : [];
    if (id !== "harmless") return [...heading, ...problems];
    const old: Row[] = oldSessions > 0 ? [{ kind: "old", id: "old", count: oldSessions }] : [];
    return [...old, ...heading, ...(showHarmless ? problems : [])];
  });
}

/** They follow the faults. */
export function secretRows(secrets: Secret[]): Row[] {
  if (secrets.length === 0) return [];
  const rows = secrets.map((secret): Row => ({ kind: "secret", id: secret.id, secret }));
  return [{ kind: "secrets", id: "secrets", count: secrets.length }, ...rows];
}

function sectionOf({ kind, severity }: Problem): Section {
  if (kind === "gone" || kind === "stuck") return kind;
  return kind === "folder" ? "folders" : severity;
}
