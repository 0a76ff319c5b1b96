import { Copy, Eraser } from "lucide-react";
import { type ReactNode, useRef, useSyncExternalStore } from "react";
import { useTranslation } from "react-i18next";
import { call } from "@/api/shell";
import { ContextMenu, type MenuItem } from "@/components/Menu";
import { whyReadOnly } from "@/features/home/readOnly";
import { showEraseSecret } from "./EraseSecretDialog";

function subscribe(onChange: () => void) {
  document.addEventListener("selectionchange", onChange);
  return () => document.removeEventListener("selectionchange", onChange);
}

const hasSelection = () => getSelection()?.type === "Range";

/** Gives the text that is selected in `children`, which is one element, its context menu. */
export function SelectionMenu({ children }: { children: ReactNode }) {
  const { t } = useTranslation();
  const isSelected = useSyncExternalStore(subscribe, hasSelection);
  // A click in the menu may end the selection.
  const selected = useRef("");
  const groups = (): MenuItem[][] => [
    [
      {
        label: t("common.copy"),
        icon: Copy,
        run: () => void call("copy_text", { text: selected.current }),
      },
    ],
    [
      {
        label: t("secrets.erase"),
        icon: Eraser,
        danger: true,
        blocked: whyReadOnly(),
        run: () => showEraseSecret({ text: selected.current }),
      },
    ],
  ];
  const onOpen = () => {
    selected.current = String(getSelection());
  };
  return (
    <ContextMenu groups={groups} disabled={!isSelected} onOpen={onOpen}>
      {children}
    </ContextMenu>
  );
}
