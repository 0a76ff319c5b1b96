import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { NoteKind } from "@/api/generated/NoteKind";
import type { Session } from "@/api/generated/Session";
import { Segments } from "@/components/Segments";
import { Select } from "@/components/Select";
import { TextDialog } from "@/components/TextDialog";
import { perform } from "@/features/changes/run";
import { titleOf } from "@/i18n/format";

const KINDS: NoteKind[] = ["convention", "decision", "snippet"];

/** The note is kept with one of `sessions`, at first with the session `initial`. */
export function NewNoteDialog({ sessions, initial }: { sessions: Session[]; initial: string }) {
  const { t } = useTranslation();
  const [id, setId] = useState(initial);
  const [kind, setKind] = useState<NoteKind>("convention");
  return (
    <TextDialog
      title={t("notes.new")}
      lead={t("notes.newLead")}
      label={t("notes.text")}
      confirmLabel={t("action.keep-notes")}
      multiline
      onConfirm={(typed) => perform({ action: "add-note", id, kind, words: { typed } })}
    >
      <Segments
        label={t("notes.whatKind")}
        value={kind}
        options={KINDS.map((name) => [name, t(`notes.kind.${name}`)])}
        onChange={setKind}
      />
      <div className="setting note-session">
        <span>{t("notes.keptWith")}</span>
        <Select
          label={t("notes.keptWith")}
          value={id}
          options={sessions.map((session) => [session.id, titleOf(session)])}
          onChange={setId}
        />
      </div>
    </TextDialog>
  );
}
