import { ImageOff, Paperclip } from "lucide-react";
import { use, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Attachment } from "@/api/generated/Attachment";
import { attachmentUrl } from "@/api/shell";
import { Badge } from "@/components/Badge";
import { Dialog, showDialog } from "@/components/Dialog";
import { Owner } from "@/features/messages/MessageMenu";
import { formatBytes } from "@/i18n/format";

/** The longest side of a picture in the transcript, in pixels. */
const THUMBNAIL = 300;

export function Attachments({ attachments }: { attachments: Attachment[] }) {
  if (attachments.length === 0) return null;
  const distinct = new Map(attachments.map((attachment) => [attachment.id, attachment]));
  return (
    <div className="attachments">
      {[...distinct.values()].map((attachment) =>
        attachment.kind === "image" ? (
          <Picture key={attachment.id} image={attachment} />
        ) : (
          <span key={attachment.id} className="file-chip">
            <Paperclip />
            <span className="clip">{attachment.name}</span>
            <small>{formatBytes(attachment.bytes)}</small>
          </span>
        ),
      )}
    </div>
  );
}

function Picture({ image }: { image: Extract<Attachment, { kind: "image" }> }) {
  const { t } = useTranslation();
  const [missing, setMissing] = useState(false);
  const isHidden = use(Owner)?.hiddenImages.includes(image.id);
  if (missing) {
    return (
      <span className="file-chip">
        <ImageOff />
        <small>{t("transcript.imageMissing")}</small>
      </span>
    );
  }
  const src = attachmentUrl(image.id);
  const name = image.name ?? t("transcript.image");
  const scale = Math.min(1, THUMBNAIL / Math.max(image.width, image.height));
  const enlarge = () =>
    showDialog(
      <Dialog title={name} size="full">
        <img className="enlarged" src={src} alt={name} draggable={false} />
      </Dialog>,
    );
  return (
    <button type="button" className="picture" onClick={enlarge}>
      <img
        src={src}
        alt={name}
        width={Math.round(image.width * scale) || undefined}
        height={Math.round(image.height * scale) || undefined}
        loading="lazy"
        draggable={false}
        onError={() => setMissing(true)}
      />
      {isHidden && <Badge>{t("transcript.hidden")}</Badge>}
    </button>
  );
}
