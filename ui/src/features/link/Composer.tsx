import "./link.css";
import { useMutation } from "@tanstack/react-query";
import { ArrowUp } from "lucide-react";
import type { KeyboardEvent } from "react";
import { useTranslation } from "react-i18next";
import { create } from "zustand";
import type { Session } from "@/api/generated/Session";
import { call } from "@/api/shell";
import { IconButton } from "@/components/Button";
import { showFailure, showToast } from "@/components/toasts";
import { whyReadOnly } from "@/features/home/readOnly";
import { isComposing } from "@/lib/keys";
import { InstallButton, useLinkState } from "./InstallButton";
import { describeLink } from "./install";

/** By session, so that looking at another one loses no typing. */
const useDrafts = create<Record<string, string>>(() => ({}));

/** Sends a prompt to the session in DSH. The reply arrives in the transcript. */
export function Composer({ session }: { session: Session }) {
  const { t } = useTranslation();
  const state = useLinkState();
  if (!state || session.kind === "subagent" || session.trouble || whyReadOnly()) return null;
  const { link, dsh } = state;
  const obstacle =
    (session.archived && t("link.composer.archived")) ||
    (!link.installed && t("link.composer.needsLink")) ||
    (dsh === "stopped" && t("link.composer.needsDsh")) ||
    ((!link.connected || link.limit?.code === "shared-home") && describeLink(state));
  return (
    <footer className="composer">
      {obstacle ? (
        <div className="composer-box unavailable">
          <p>{obstacle}</p>
          {!session.archived && <InstallButton />}
        </div>
      ) : (
        <MessageBox session={session} />
      )}
    </footer>
  );
}

function MessageBox({ session: { id, activity } }: { session: Session }) {
  const { t } = useTranslation();
  const text = useDrafts((drafts) => drafts[id] ?? "");
  const setText = (draft: string) => useDrafts.setState({ [id]: draft });
  const sending = useMutation({
    networkMode: "always",
    mutationFn: (_: { isQueued: boolean }) => call("send", { id, text }),
    onError: showFailure,
    onSuccess: (_, { isQueued }) => {
      setText("");
      if (isQueued) showToast({ message: t("link.composer.queued") });
    },
  });
  const canSend = text.trim() !== "" && !sending.isPending;
  const send = () => sending.mutate({ isQueued: activity === "running" });

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event.nativeEvent)) return;
    event.preventDefault();
    if (canSend) send();
  }

  return (
    <div className="composer-box">
      <div className="grows" data-text={text}>
        <textarea
          rows={1}
          aria-label={t("link.composer.label")}
          placeholder={t("link.composer.label")}
          value={text}
          readOnly={sending.isPending}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <IconButton
        icon={ArrowUp}
        tone="primary"
        label={t("link.composer.send")}
        disabled={!canSend}
        onClick={send}
      />
    </div>
  );
}
