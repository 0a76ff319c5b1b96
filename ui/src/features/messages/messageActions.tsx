import { t } from "i18next";
import {
  Copy,
  Eye,
  EyeOff,
  GitBranch,
  Image,
  ImageOff,
  Rewind,
  Scissors,
  Share,
  StickyNote,
} from "lucide-react";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { copyText } from "@/components/clipboard";
import { showDialog } from "@/components/Dialog";
import type { MenuItem } from "@/components/Menu";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { perform } from "@/features/changes/run";
import { whyReadOnly } from "@/features/home/readOnly";
import { shareMessage, shareTurns } from "@/features/share/ShareDialog";
import { TurnsDialog } from "./TurnsDialog";

/** A shorter message would be sent nearly whole all the same. */
const LONG_CHARACTERS = 6000;
/** The sources of context that the core never hides, since it is not sent or must be. */
const ALWAYS_AS_IT_IS = ["system-prompt", "plugin:drydock/abandoned"];

/** The open session, as far as its messages' menus need it. It changes seldom. */
export interface MessageOwner {
  id: string;
  isSubagent: boolean;
  hiddenImages: string[];
  /** Why its log cannot be changed. */
  blocked: string | undefined;
}

export function hasMenu(entry: TranscriptEntry): boolean {
  return entry.turn > 0 || canBeHidden(entry);
}

export function menuOf(owner: MessageOwner, entry: TranscriptEntry): MenuItem[][] {
  return [
    [...copyItems(entry), ...sharingItems(owner, entry)],
    [...hidingItems(owner, entry), ...rangeItems(owner, entry.turn)],
    turnItems(owner, entry.turn),
  ];
}

export function copyItems(entry: TranscriptEntry): MenuItem[] {
  const text = entry.kind === "compaction" ? entry.summary : "text" in entry && entry.text;
  return text ? [{ label: t("message.copy"), icon: Copy, run: () => copyText(text) }] : [];
}

function sharingItems({ id }: MessageOwner, entry: TranscriptEntry): MenuItem[] {
  const { key, kind, turn } = entry;
  const items: MenuItem[] = [];
  if (canBeHidden(entry)) {
    items.push({ label: t("message.share"), icon: Share, run: () => shareMessage(id, key) });
  }
  if (turn > 0) {
    items.push({ label: t("message.shareTurns"), icon: Share, run: () => shareTurns(id, turn) });
  }
  if ((kind === "user" || kind === "assistant") && entry.text) {
    const run = () => perform({ action: "add-note", id, kind: "snippet", words: { message: key } });
    items.push({ label: t("message.saveNote"), icon: StickyNote, blocked: whyReadOnly(), run });
  }
  return items;
}

function canBeHidden(entry: TranscriptEntry): boolean {
  if (entry.kind === "context") return !ALWAYS_AS_IT_IS.includes(entry.source);
  return ["user", "assistant", "reasoning", "tool", "compaction"].includes(entry.kind);
}

function lengthOf(entry: TranscriptEntry): number {
  if (entry.kind === "tool") return entry.arguments.length + (entry.output?.length ?? 0);
  if (entry.kind === "compaction") return entry.summary.length;
  return "text" in entry ? entry.text.length : 0;
}

function hidingItems(
  { id, hiddenImages, blocked }: MessageOwner,
  entry: TranscriptEntry,
): MenuItem[] {
  if (!canBeHidden(entry)) return [];
  const hide = (message: string, shorten = false) =>
    perform({ action: "hide", id, messages: [message], shorten });
  const unhide = (message: string) => perform({ action: "unhide", id, messages: [message] });
  if (entry.hidden) {
    return [{ label: t("action.unhide"), icon: Eye, blocked, run: () => unhide(entry.key) }];
  }
  const items: MenuItem[] = [
    { label: t("action.hide"), icon: EyeOff, blocked, run: () => hide(entry.key) },
  ];
  if (lengthOf(entry) > LONG_CHARACTERS) {
    const run = () => hide(entry.key, true);
    items.push({ label: t("message.shorten"), icon: Scissors, blocked, run });
  }
  const attachments = "attachments" in entry ? entry.attachments : [];
  const images = new Map(attachments.filter((it) => it.kind === "image").map((it) => [it.id, it]));
  for (const [index, image] of [...images.values()].entries()) {
    const name = images.size === 1 && image.name ? image.name : String(index + 1);
    const isHidden = hiddenImages.includes(image.id);
    items.push({
      label: t(isHidden ? "message.unhideImage" : "message.hideImage", { name }),
      icon: isHidden ? Image : ImageOff,
      blocked,
      run: () => (isHidden ? unhide(image.id) : hide(image.id)),
    });
  }
  return items;
}

function rangeItems({ id, blocked }: MessageOwner, turn: number): MenuItem[] {
  if (turn === 0) return [];
  const turns = (action: "hide" | "unhide") => () =>
    showDialog(<TurnsDialog id={id} action={action} initial={[String(turn), String(turn)]} />);
  return [
    { label: t("message.hideTurns"), icon: EyeOff, blocked, run: turns("hide") },
    { label: t("message.unhideTurns"), icon: Eye, blocked, run: turns("unhide") },
  ];
}

export function turnItems({ id, isSubagent, blocked }: MessageOwner, turn: number): MenuItem[] {
  if (turn === 0) return [];
  const branch = () => perform({ action: "branch", id, atTurn: turn });
  const rewind = () =>
    showDialog(
      <PlanDialog
        request={{ action: "rewind", id, toTurn: turn }}
        title={t("message.rewindTitle", { turn })}
        lead={t("message.rewindLead")}
      />,
    );
  return [
    ...(isSubagent ? [] : [{ label: t("action.branch"), icon: GitBranch, run: branch }]),
    { label: t("message.rewind"), icon: Rewind, blocked, run: rewind },
  ];
}
