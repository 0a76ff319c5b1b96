import "./messages.css";
import { t } from "i18next";
import { Ellipsis, Eye, EyeOff, GitBranch, Image, ImageOff, Rewind, Scissors } from "lucide-react";
import { createContext, use } from "react";
import { useTranslation } from "react-i18next";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { IconButton } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { DropdownMenu, type MenuItem } from "@/components/Menu";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { perform } from "@/features/changes/run";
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

/** Null in the trash, where messages are only read. */
export const Owner = createContext<MessageOwner | null>(null);

export function MessageMenu({ entry }: { entry: TranscriptEntry }) {
  useTranslation();
  const owner = use(Owner);
  if (!owner || (entry.turn === 0 && !canBeHidden(entry))) return null;
  return (
    <div className="message-menu">
      <DropdownMenu groups={() => [ownItems(owner, entry), turnItems(owner, entry.turn)]}>
        <IconButton icon={Ellipsis} label={t("message.actions")} />
      </DropdownMenu>
    </div>
  );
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

function ownItems({ id, hiddenImages, blocked }: MessageOwner, entry: TranscriptEntry): MenuItem[] {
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

function turnItems({ id, isSubagent, blocked }: MessageOwner, turn: number): MenuItem[] {
  if (turn === 0) return [];
  const turns = (action: "hide" | "unhide") => () =>
    showDialog(<TurnsDialog id={id} action={action} initial={[String(turn), String(turn)]} />);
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
    { label: t("message.hideTurns"), icon: EyeOff, blocked, run: turns("hide") },
    { label: t("message.unhideTurns"), icon: Eye, blocked, run: turns("unhide") },
    ...(isSubagent ? [] : [{ label: t("action.branch"), icon: GitBranch, run: branch }]),
    { label: t("message.rewind"), icon: Rewind, blocked, run: rewind },
  ];
}
