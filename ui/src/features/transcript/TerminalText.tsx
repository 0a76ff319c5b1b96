import Anser from "anser";
import { use } from "react";
import { KnownSecrets, TextWithSecrets } from "@/features/secrets/HiddenSecrets";
import { holdsSecret } from "@/features/secrets/spellings";

/** Output in more pieces than this is shown without its colours. */
const MOST_PIECES = 5000;

export function hasTerminalCodes(text: string): boolean {
  return text.includes("\u001b");
}

/** For the clipboard, since a terminal would obey the codes when they are pasted. */
export function withoutTerminalCodes(text: string): string {
  return hasTerminalCodes(text) ? Anser.ansiToText(text) : text;
}

/** A program's output, with its colour codes as colours. Other codes are left out. */
export function TerminalText({ text }: { text: string }) {
  const secrets = use(KnownSecrets);
  const pieces = Anser.ansiToJson(text, { use_classes: true, remove_empty: true });
  const plain = pieces.map(({ content }) => content).join("");
  // Colours may part a secret, as when `grep` marks its start.
  if (pieces.length > MOST_PIECES || holdsSecret(plain, secrets)) {
    return <TextWithSecrets text={plain} />;
  }
  return pieces.map(({ content, fg, decorations }, index) => (
    <span
      // biome-ignore lint/suspicious/noArrayIndexKey: pieces repeat, and never move
      key={index}
      data-colour={fg?.replace(/^ansi-(bright-)?/, "")}
      data-bold={decorations.includes("bold") || undefined}
    >
      {content}
    </span>
  ));
}
