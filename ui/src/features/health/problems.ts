import type { Finding } from "@/api/generated/Finding";
import type { Severity } from "@/api/generated/Severity";
import { isFailingTurns } from "@/i18n/explain";

/** The findings that one decision settles, worst first. */
export type Problem = { id: string; severity: Severity; findings: Finding[] } & Subject;

type Subject =
  | { kind: "session" | "stuck"; sessionId: string }
  | { kind: "folder"; path: string | null }
  | { kind: "gone" }
  | { kind: "home" };

/** Relies on the doctor's order, worst first, and keeps it. */
export function groupFindings(findings: Finding[]): Problem[] {
  const problems = new Map<string, Problem>();
  for (const finding of findings) {
    const [id, subject] = subjectOf(finding);
    const problem = problems.get(id) ?? {
      id,
      severity: finding.severity,
      findings: [],
      ...subject,
    };
    problem.findings.push(finding);
    problems.set(id, problem);
  }
  return [...problems.values()];
}

function subjectOf(finding: Finding): [string, Subject] {
  const { sessionId, cause, path, severity, repairable } = finding;
  if (cause === "folder-missing") return [`folder ${path}`, { kind: "folder", path }];
  if (cause === "session-gone") return ["gone", { kind: "gone" }];
  if (sessionId !== null && isFailingTurns(finding)) {
    return [`stuck ${sessionId}`, { kind: "stuck", sessionId }];
  }
  if (sessionId !== null) return [`session ${sessionId}`, { kind: "session", sessionId }];
  return [`home ${cause} ${severity} ${repairable}`, { kind: "home" }];
}

export function sessionIdsOf(findings: Finding[]): string[] {
  return [...new Set(findings.flatMap(({ sessionId }) => sessionId ?? []))];
}

export function isRepairable({ findings }: { findings: Finding[] }): boolean {
  return findings.some(({ repairable }) => repairable);
}

/** "Repair all" does not choose what a model forgets. */
export function hasWorkForRepairAll({ findings }: { findings: Finding[] }): boolean {
  return findings.some((finding) => finding.repairable && !isFailingTurns(finding));
}

export function stopsDsh({ findings }: { findings: Finding[] }): boolean {
  return findings.some(({ severity }) => severity === "stops-dsh");
}

/** A path of another OS cannot be made here, nor one that the log does not name. */
export function canBeMadeAgain({ code, path }: Finding): boolean {
  return code === "missing-cwd" && path !== null;
}

/** How many problems get in DSH's way, and how many of those Drydock has a remedy for. */
export function tally(findings: Finding[]): { serious: number; mendable: number } {
  const serious = groupFindings(findings.filter(({ severity }) => severity !== "harmless"));
  const mendable = serious.filter((problem) => problem.kind === "folder" || isRepairable(problem));
  return { serious: serious.length, mendable: mendable.length };
}
