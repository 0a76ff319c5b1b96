import { ChevronRight } from "lucide-react";
import { type ReactNode, use, useState } from "react";
import { Revealed } from "./sought";

interface Props {
  summary: ReactNode;
  /** A card is framed, and starts open. */
  card?: boolean;
  children: ReactNode;
}

/** Renders its children only while open, since most of a log's bulk is folded away. */
export function Fold({ summary, card = false, children }: Props) {
  const [open, setOpen] = useState(card);
  const sought = use(Revealed);
  const [openedFor, setOpenedFor] = useState<typeof sought>(null);
  if (sought && sought !== openedFor) {
    setOpenedFor(sought);
    setOpen(true);
  }
  return (
    <details
      className={card ? "fold card" : "fold"}
      open={open}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>
        <ChevronRight />
        {summary}
      </summary>
      {open && <div className="fold-body">{children}</div>}
    </details>
  );
}
