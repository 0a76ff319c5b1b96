import "./messages.css";
import { t } from "i18next";
import { Ellipsis } from "lucide-react";
import { createContext, use } from "react";
import { useTranslation } from "react-i18next";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { IconButton } from "@/components/Button";
import { DropdownMenu } from "@/components/Menu";
import { facts, formatClock, formatCompact, formatMoment } from "@/i18n/format";
import { copyItems, hasMenu, type MessageOwner, menuOf, turnItems } from "./messageActions";

/** Null in the trash and in backups, where messages are only read. */
export const Owner = createContext<MessageOwner | null>(null);

/** In the margin of an entry that has no footer. Its tip has what a footer would say. */
export function MessageMenu({ entry }: { entry: TranscriptEntry }) {
  useTranslation();
  const owner = use(Owner);
  if (!owner || !hasMenu(entry)) return null;
  return (
    <div className="message-menu">
      <DropdownMenu groups={() => menuOf(owner, entry)}>
        <IconButton icon={Ellipsis} label={t("message.actions")} title={timeAndTokens(entry)} />
      </DropdownMenu>
    </div>
  );
}

export function MessageFooter({ entry }: { entry: TranscriptEntry }) {
  useTranslation();
  const owner = use(Owner);
  const isAnswer = entry.kind === "assistant";
  const buttons = [...copyItems(entry), ...(owner && isAnswer ? turnItems(owner, entry.turn) : [])];
  return (
    <div className="message-footer">
      {buttons.map(
        ({ label, icon, blocked, run }) =>
          icon && (
            <IconButton
              key={label}
              {...{ label, icon, blocked }}
              tone="quiet"
              small
              onClick={() => run()}
            />
          ),
      )}
      {owner && (
        <DropdownMenu groups={() => menuOf(owner, entry)} align={isAnswer ? "start" : "end"}>
          <IconButton icon={Ellipsis} tone="quiet" small label={t("message.actions")} />
        </DropdownMenu>
      )}
      <small title={entry.time > 0 ? formatMoment(entry.time) : undefined}>
        {timeAndTokens(entry)}
      </small>
    </div>
  );
}

function timeAndTokens({ time, tokens }: TranscriptEntry): string {
  return facts(
    time > 0 && formatClock(time, Date.now()),
    tokens !== undefined && t("count.tokens", { amount: formatCompact(tokens) }),
  );
}
