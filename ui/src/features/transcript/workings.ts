import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { shellLanguage } from "./toolInput";

/** What the model did in a turn before it answered. */
export interface Work {
  seconds: number;
  filesRead: number;
  filesChanged: number;
  commands: number;
  otherCalls: number;
  failures: number;
  hasReasoning: boolean;
}

/** A line of a transcript: an entry, or the line that folds a turn's workings. */
export interface Row {
  /** For the line of the workings, the first entry that it folds. */
  entry: TranscriptEntry;
  /** The turn that it is shown with. Context from before the first turn is shown with that. */
  turn: number;
  work?: Work;
  /** It shows only while its turn's workings are open. */
  isFolded?: boolean;
  /** A prompt or a final answer, which has its time and its buttons under it. */
  hasFooter?: boolean;
}

/** A longer reply says more than what the model will do next, and is never folded. */
const LONGEST_REMARK = 500;
/** It holds prompts and answers, and is no part of a turn's work. */
const ABANDONED = "plugin:drydock/abandoned";

/** The rows of `entries`, which follow each other in a transcript. */
export function rowsOf(entries: TranscriptEntry[]): Row[] {
  return exchangesOf(entries).flatMap(rowsOfExchange);
}

/** A turn is one exchange, unless a prompt was sent while the model worked. */
function exchangesOf(entries: TranscriptEntry[]): TranscriptEntry[][] {
  const exchanges: TranscriptEntry[][] = [];
  let [current, isAnswered]: [TranscriptEntry[], boolean] = [[], false];
  for (const entry of entries) {
    const before = current.at(-1);
    const isNewTurn = before !== undefined && before.turn !== 0 && before.turn !== entry.turn;
    if (!before || isNewTurn || (isAnswered && entry.kind === "user")) {
      [current, isAnswered] = [[], false];
      exchanges.push(current);
    }
    current.push(entry);
    isAnswered ||= isFromModel(entry);
  }
  return exchanges;
}

function rowsOfExchange(entries: TranscriptEntry[]): Row[] {
  const turn = entries.at(-1)?.turn ?? 0;
  const answer = entries.findLastIndex(({ kind }) => kind === "assistant");
  // Edits after this call are the turn's result, and stay in sight with the words around them.
  const lastCall = entries.findLastIndex((entry) => entry.kind === "tool" && !isEdit(entry));
  const rows = entries.map((entry, index): Row => {
    const isFolded = index !== answer && isWorking(entry, index <= lastCall);
    return { entry, turn, isFolded, hasFooter: index === answer || entry.kind === "user" };
  });
  const folded = rows.filter(({ isFolded }) => isFolded).map(({ entry }) => entry);
  if (!folded[0]) return rows;

  // DSH logs some context before the prompt, but the line belongs after it.
  const start = entries.findIndex(isFromModel);
  const afterPrompt = entries.findLastIndex(({ kind }) => kind === "user") + 1;
  const place = start >= 0 ? start : afterPrompt;
  const opening = rows.slice(0, place);
  return [
    ...opening.filter(({ isFolded }) => !isFolded),
    { entry: folded[0], turn, work: workOf(folded, secondsOf(entries)) },
    ...opening.filter(({ isFolded }) => isFolded),
    ...rows.slice(place),
  ];
}

function isFromModel({ kind }: TranscriptEntry): boolean {
  return kind === "assistant" || kind === "reasoning" || kind === "tool";
}

function isEdit(entry: TranscriptEntry): boolean {
  return entry.kind === "tool" && entry.diffs.length > 0 && !entry.failed;
}

function isWorking(entry: TranscriptEntry, isAmongCalls: boolean): boolean {
  switch (entry.kind) {
    case "reasoning":
      return true;
    case "context":
      return entry.source !== ABANDONED;
    case "tool":
      return isAmongCalls;
    case "assistant":
      return isAmongCalls && entry.text.length <= LONGEST_REMARK && entry.attachments.length === 0;
    default:
      return false;
  }
}

function secondsOf(entries: TranscriptEntry[]): number {
  const first = entries.findLast(({ kind }) => kind === "user") ?? entries.find(isFromModel);
  const last = entries.findLast(isFromModel);
  return first && last ? Math.max(0, Math.round((last.time - first.time) / 1000)) : 0;
}

function workOf(folded: TranscriptEntry[], seconds: number): Work {
  const [read, changed] = [new Set<string>(), new Set<string>()];
  let [commands, otherCalls, failures] = [0, 0, 0];
  for (const entry of folded) {
    if (entry.kind !== "tool") continue;
    const file = entry.subject ?? entry.key;
    if (entry.failed) failures++;
    if (shellLanguage(entry.name)) commands++;
    else if (isEdit(entry)) changed.add(file);
    else if (entry.name.toLowerCase() === "read" && !entry.failed) read.add(file);
    else otherCalls++;
  }
  const hasReasoning = folded.some(({ kind }) => kind === "reasoning");
  const [filesRead, filesChanged] = [read.size, changed.size];
  return { seconds, filesRead, filesChanged, commands, otherCalls, failures, hasReasoning };
}
