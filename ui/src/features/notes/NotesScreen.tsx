import "./notes.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronDown, Copy, Pencil, Save, StickyNote, X } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { ListQuery } from "@/api/generated/ListQuery";
import type { Note } from "@/api/generated/Note";
import type { Selection } from "@/api/generated/Selection";
import { runJob } from "@/api/jobs";
import { byIds, listQuery, summaryQuery } from "@/api/list";
import { LIVE, overviewQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { openMessage, openSession, showNotes, useView } from "@/app/view";
import { Badge } from "@/components/Badge";
import { Button, IconButton } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { DropdownMenu } from "@/components/Menu";
import { Notice } from "@/components/Notice";
import { RecordList, Screen } from "@/components/Screen";
import { SearchField } from "@/components/SearchField";
import { Segments } from "@/components/Segments";
import { Select } from "@/components/Select";
import { Empty, Failed, Loading } from "@/components/States";
import { TextDialog } from "@/components/TextDialog";
import { showToast } from "@/components/toasts";
import { perform } from "@/features/changes/run";
import { whyReadOnly } from "@/features/home/readOnly";
import { Markdown } from "@/features/transcript/Markdown";
import { explain } from "@/i18n/explain";
import { nameSelection, titleOf } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
import { NewNoteDialog } from "./NewNoteDialog";

const MOST_SOURCES = 3;
/** A new note can be kept with one of this many sessions, the last updated. */
const MOST_SESSIONS = 30;

export function NotesScreen() {
  const { t } = useTranslation();
  const selection = useView((view) => view.notesOf);
  const [shown, setShown] = useState<"all" | "kept">("all");
  const [text, setText] = useState("");
  const query = useQuery({
    queryKey: [...LIVE, "notes", selection, shown],
    queryFn: ({ signal }) => {
      const query = { selection, text: "", suggestions: shown === "all" };
      return runJob("scan", (job) => call("notes", { query, job }), signal);
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const words = text.toLowerCase().split(/\s+/);
  const notes = query.data?.notes.filter((note) =>
    words.every((it) => note.text.toLowerCase().includes(it)),
  );
  const unreadable = query.data?.unreadable[0];
  const blocked = query.data?.notes.some(({ kept }) => kept) ? undefined : t("notes.keepFirst");
  return (
    <Screen
      title={t("notes.title")}
      lead={t("notes.lead")}
      actions={
        <>
          <NewNoteButton selection={selection} />
          <ExportMenu selection={selection} blocked={blocked} />
        </>
      }
    >
      <div className="notes-bar">
        <SearchField label={t("notes.search")} value={text} onChange={setText} />
        <ScopeChoice selection={selection} />
        <Segments
          label={t("notes.show")}
          value={shown}
          options={[
            ["all", t("notes.all")],
            ["kept", t("notes.kept")],
          ]}
          onChange={setShown}
        />
      </div>
      {unreadable && (
        <div className="screen-notices">
          <Notice tone="warn">{t("notes.unreadable", { why: explain(unreadable).message })}</Notice>
        </div>
      )}
      {query.isPending && <Loading job="scan" />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {notes?.length === 0 && (
        <Empty icon={StickyNote} title={t("notes.none")} hint={t("notes.noneHint")} />
      )}
      {notes?.[0] && <RecordList items={notes}>{(note) => <NoteRow note={note} />}</RecordList>}
    </Screen>
  );
}

function ScopeChoice({ selection }: { selection: Selection }) {
  const { t } = useTranslation();
  const workspaces = useQuery(overviewQuery).data?.workspaces ?? [];
  const summary = useQuery(
    summaryQuery(byIds(selection.kind === "sessions" ? selection.ids : [])),
  ).data;
  const options: [string | null, string][] = [
    ["", t("search.allWorkspaces")],
    ...workspaces.map(({ path, title }): [string, string] => [path, title]),
  ];
  if (selection.kind === "sessions") {
    options.push([null, summary ? nameSelection(summary) : ""]);
  }
  return (
    <Select
      label={t("notes.of")}
      value={selection.kind === "sessions" ? null : selection.kind === "all" ? "" : selection.path}
      options={options}
      onChange={(path) =>
        path !== null && showNotes(path ? { kind: "workspace", path } : { kind: "all" })
      }
    />
  );
}

function NewNoteButton({ selection }: { selection: Selection }) {
  const { t } = useTranslation();
  const reading = useView((view) => view.selection.cursor);
  const query = useQuery(listQuery(sessionsOf(selection), { offset: 0, limit: MOST_SESSIONS }));
  const sessions = query.data?.sessions ?? [];
  const initial = sessions.find(({ id }) => id === reading) ?? sessions[0];
  return (
    <Button
      disabled={query.isPending}
      blocked={whyReadOnly() ?? (initial ? undefined : t("notes.needsSession"))}
      onClick={() =>
        initial && showDialog(<NewNoteDialog sessions={sessions} initial={initial.id} />)
      }
    >
      {t("notes.new")}
    </Button>
  );
}

function sessionsOf(selection: Selection): ListQuery {
  if (selection.kind === "sessions") return byIds(selection.ids);
  return selection.kind === "workspace" ? { workspace: selection.path } : {};
}

function ExportMenu({ selection, blocked }: { selection: Selection; blocked?: string }) {
  const { t } = useTranslation();
  async function copy() {
    const text = await runJob("scan", (job) => call("notes_as_markdown", { selection, job }));
    await call("copy_text", { text });
    showToast({ message: t("notes.copied") });
  }
  async function save() {
    const path = await runJob("scan", (job) => call("save_notes", { selection, job }));
    if (path) showToast({ message: t("notes.saved", { name: lastSegment(path) }) });
  }
  const items = [
    { label: t("notes.copy"), icon: Copy, blocked, run: copy },
    { label: t("notes.save"), icon: Save, blocked, run: save },
  ];
  return (
    <DropdownMenu groups={() => [items]}>
      <Button>
        {t("action.export")}
        <ChevronDown />
      </Button>
    </DropdownMenu>
  );
}

function NoteRow({ note: { id, kind, text, kept, sources } }: { note: Note }) {
  const { t } = useTranslation();
  const edit = () =>
    showDialog(
      <TextDialog
        title={t("action.edit-note")}
        label={t("notes.text")}
        confirmLabel={t("action.keep-notes")}
        initial={text}
        multiline
        onConfirm={(text) => perform({ action: "edit-note", id, text })}
      />,
    );
  return (
    <div className="record note">
      <div>
        <div className="selectable">
          <Markdown text={text} />
        </div>
        <div className="headline">
          <Badge>{t(`notes.kind.${kind}`)}</Badge>
          {kept && <Badge tone="ok">{t("notes.isKept")}</Badge>}
          {sources.slice(0, MOST_SOURCES).map((source) => (
            <Button
              key={source.sessionId + source.key}
              tone="link"
              onClick={() => (source.key ? openMessage(source) : openSession(source.sessionId))}
            >
              <span className="clip">
                {source.key
                  ? t("notes.source", { title: titleOf(source), turn: source.turn })
                  : titleOf(source)}
              </span>
            </Button>
          ))}
          {sources.length > MOST_SOURCES && (
            <small>{t("count.more", { count: sources.length - MOST_SOURCES })}</small>
          )}
        </div>
      </div>
      {!kept && (
        <Button
          blocked={whyReadOnly()}
          onClick={() => perform({ action: "keep-notes", ids: [id] })}
        >
          {t("action.keep-notes")}
        </Button>
      )}
      <IconButton
        icon={Pencil}
        tone="quiet"
        label={t("action.edit-note")}
        blocked={whyReadOnly()}
        onClick={edit}
      />
      <IconButton
        icon={X}
        tone="quiet"
        label={t("action.drop-notes")}
        blocked={whyReadOnly()}
        onClick={() => perform({ action: "drop-notes", ids: [id] })}
      />
    </div>
  );
}
