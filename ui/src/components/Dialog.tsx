import * as Radix from "@radix-ui/react-dialog";
import { Fragment, type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { create } from "zustand";
import { isComposing } from "@/lib/keys";
import { Button } from "./Button";

const useDialog = create<{ dialog: ReactNode; serial: number }>(() => ({
  dialog: null,
  serial: 0,
}));

/** There is one dialog at a time: this replaces any other. */
export function showDialog(dialog: ReactNode) {
  useDialog.setState(({ serial }) => ({ dialog, serial: serial + 1 }));
}

export function closeDialog() {
  showDialog(null);
}

export function DialogHost() {
  const { dialog, serial } = useDialog();
  return <Fragment key={serial}>{dialog}</Fragment>;
}

interface Props {
  title: string;
  lead?: string;
  /** The button that goes ahead: null if that is in the body, absent if the dialog only informs. */
  confirm?: ReactNode;
  size?: "narrow" | "wide" | "full";
  children?: ReactNode;
}

export function Dialog({ title, lead, confirm, size = "narrow", children }: Props) {
  const { t } = useTranslation();
  const [opener] = useState(focusOwner);
  return (
    <Radix.Root open onOpenChange={closeDialog}>
      <Radix.Portal>
        <Radix.Overlay className="overlay">
          <Radix.Content
            className={`dialog ${size}`}
            {...(!lead && { "aria-describedby": undefined })}
            onEscapeKeyDown={(event) => isComposing(event) && event.preventDefault()}
            onCloseAutoFocus={() => opener?.focus()}
          >
            <header>
              <Radix.Title>{title}</Radix.Title>
              {lead && <Radix.Description>{lead}</Radix.Description>}
            </header>
            {children && <div className="dialog-body">{children}</div>}
            <footer>
              <Button onClick={closeDialog}>
                {t(confirm === undefined ? "common.close" : "common.cancel")}
              </Button>
              {confirm}
            </footer>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** Where the keyboard returns to. A menu item is gone by then, so the list stands in for it. */
function focusOwner(): HTMLElement | null {
  const active = document.activeElement;
  const lasts = active instanceof HTMLElement && active.closest("#root");
  return lasts ? active : document.querySelector("[role=listbox]");
}
