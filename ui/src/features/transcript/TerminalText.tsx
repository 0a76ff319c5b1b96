import Anser from "anser";
import { use } from "react";
import { KnownSecrets, TextWithSecrets } from "@/features/secrets/HiddenSecrets";
import { holdsSecret } from "@/features/secrets/spellings";

/** Output in more pieces than this is shown without its colours. */
const MOST_PIECES = 5000;

/** A program's output, with its colour codes as colours. Other codes are left out. */
export default function TerminalText({ text }: { text: string }) {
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
