import "./share.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { t } from "i18next";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { ExportOptions } from "@/api/generated/ExportOptions";
import type { Masking } from "@/api/generated/Masking";
import type { Selection } from "@/api/generated/Selection";
import { runJob } from "@/api/jobs";
import { HOME } from "@/api/queries";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { copyText } from "@/components/clipboard";
import { closeDialog, Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Segments } from "@/components/Segments";
import { Failed, Loading } from "@/components/States";
import { showToast } from "@/components/toasts";
import { saveExport } from "@/features/export/ExportDialog";
import { MaskingChoice, MaskingNotice } from "@/features/export/MaskingChoice";
import { rangeOf, TurnFields, type TypedTurns } from "@/features/messages/TurnFields";
import { lastSegment } from "@/lib/paths";
import { drawPage } from "./drawPage";

const FORMS = ["markdown", "html", "image"] as const;
type Form = (typeof FORMS)[number];

const PREVIEW_CHARACTERS = 20_000;

/** From the turn `first` to the session's last. */
export async function shareTurns(id: string, first: number) {
  const { turns } = (await call("details", { id })).session;
  showDialog(<ShareDialog id={id} initial={[String(first), String(turns)]} />);
}

export function shareMessage(id: string, key: string) {
  showDialog(<ShareDialog id={id} message={key} />);
}

interface Props {
  id: string;
  /** The key of the one entry that is shared, if not some turns. */
  message?: string;
  initial?: TypedTurns;
}

function ShareDialog({ id, message, initial = ["", ""] }: Props) {
  const { t, i18n } = useTranslation();
  const [typed, setTyped] = useState(initial);
  const [form, setForm] = useState<Form>("markdown");
  const [withWorkings, setWithWorkings] = useState(false);
  const [masking, setMasking] = useState<Masking>("secrets");
  const selection: Selection = { kind: "sessions", ids: [id] };
  const options: ExportOptions = {
    format: form === "markdown" ? "markdown" : "html",
    mode: withWorkings ? null : "compact",
    attachments: true,
    subagents: false,
    files: false,
    masking,
    language: i18n.language === "en" ? "en" : "zh",
    part: message ? { kind: "message", key: message } : { kind: "turns", ...rangeOf(typed) },
  };
  const query = useQuery({
    queryKey: [...HOME, "share", id, options, form],
    queryFn: ({ signal }) => prepare(selection, options, form, signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const shared = query.data;
  // What was made for earlier choices may be masked less than these ask.
  const ready = query.isSuccess && !query.isPlaceholderData ? shared : undefined;
  const isUsable = ready !== undefined && ready.image !== null;
  return (
    <Dialog
      title={t(message ? "sharing.messageTitle" : "sharing.turnsTitle")}
      size="wide"
      confirm={
        <>
          <Button disabled={!isUsable} onClick={() => save(selection, options, ready?.image)}>
            {t("sharing.save")}
          </Button>
          <Button tone="primary" disabled={!isUsable} onClick={() => ready && copy(ready)}>
            {t("common.copy")}
          </Button>
        </>
      }
    >
      {!message && <TurnFields value={typed} onChange={setTyped} />}
      <Segments<Form>
        label={t("export.format")}
        value={form}
        options={FORMS.map((name) => [
          name,
          name === "image" ? t("transcript.image") : t(`export.formats.${name}`),
        ])}
        onChange={setForm}
      />
      {!message && (
        <Checkbox label={t("sharing.workings")} checked={withWorkings} onChange={setWithWorkings} />
      )}
      <MaskingChoice value={masking} hint={t("export.secretsHint")} onChange={setMasking} />
      {!query.isError && <MaskingNotice masking={masking} masked={ready?.masked} />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isPending && <Loading />}
      {shared && !query.isError && <Preview {...shared} />}
    </Dialog>
  );
}

type Shared = Awaited<ReturnType<typeof prepare>>;

/** `image` is null if there is too much for one, and undefined if none is wanted. */
async function prepare(
  selection: Selection,
  options: ExportOptions,
  form: Form,
  signal: AbortSignal,
) {
  const exportText = (job: number) => call("export_text", { selection, options, job });
  const { text, masked } = await runJob("preview", exportText, signal);
  const image = form === "image" ? await drawPage(text) : undefined;
  return { form, text, masked, image };
}

function Preview({ form, text, image }: Shared) {
  const { t } = useTranslation();
  if (form === "html") return null;
  if (image === null) return <Notice tone="warn">{t("sharing.tooLong")}</Notice>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls from the keyboard
    <section className="share-preview" aria-label={t("sharing.preview")} tabIndex={0}>
      {image ? (
        <img src={image} alt={t("sharing.preview")} draggable={false} />
      ) : (
        <pre>
          {text.slice(0, PREVIEW_CHARACTERS)}
          {text.length > PREVIEW_CHARACTERS && "…"}
        </pre>
      )}
    </section>
  );
}

const base64Of = (image: string) => image.slice(image.indexOf(",") + 1);

async function copy({ text, image }: Shared) {
  closeDialog();
  if (!image) return copyText(text);
  await call("copy_image", { png: base64Of(image) });
  showToast({ message: t("common.copied") });
}

async function save(selection: Selection, options: ExportOptions, image: Shared["image"]) {
  if (!image) return saveExport(selection, options);
  closeDialog();
  const path = await call("save_image", { selection, png: base64Of(image) });
  if (!path) return;
  const reveal = { label: t("action.reveal"), run: () => call("reveal_export", { path }) };
  showToast({ message: t("sharing.saved", { name: lastSegment(path) }), actions: [reveal] });
}
