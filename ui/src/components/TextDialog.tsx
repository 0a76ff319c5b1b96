import { type KeyboardEvent, type ReactNode, useState } from "react";
import { isComposing } from "@/lib/keys";
import { Button } from "./Button";
import { closeDialog, Dialog } from "./Dialog";
import { Notice } from "./Notice";

interface Props {
  title: string;
  lead?: string;
  label: string;
  confirmLabel: string;
  initial?: string;
  /** Enter then makes a new line. */
  multiline?: boolean;
  /** Why the text cannot be taken, if it cannot. */
  objection?: (text: string) => string | undefined;
  /** Not called for text that is blank or as it was. */
  onConfirm: (text: string) => unknown;
  /** Further choices, under the field. */
  children?: ReactNode;
}

/** Asks for one piece of text. */
export function TextDialog(props: Props) {
  const { title, lead, label, confirmLabel, initial = "", multiline, onConfirm } = props;
  const [text, setText] = useState(initial);
  const objection = props.objection?.(text);
  const isUnfit = text.trim() === "" || objection !== undefined;

  function confirm() {
    closeDialog();
    if (text !== initial) void onConfirm(text);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || multiline || isComposing(event.nativeEvent) || isUnfit) return;
    event.preventDefault();
    confirm();
  }

  const Field = multiline ? "textarea" : "input";
  return (
    <Dialog
      title={title}
      lead={lead}
      size={multiline ? "wide" : "narrow"}
      confirm={
        <Button tone="primary" disabled={isUnfit} onClick={confirm}>
          {confirmLabel}
        </Button>
      }
    >
      <Field
        className={multiline ? "field tall" : "field"}
        aria-label={label}
        placeholder={label}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={onKeyDown}
      />
      {objection && <Notice tone="warn">{objection}</Notice>}
      {props.children}
    </Dialog>
  );
}
