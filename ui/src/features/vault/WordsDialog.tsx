import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { VaultLogin } from "@/api/generated/VaultLogin";
import type { VaultPlace } from "@/api/generated/VaultPlace";
import { runJob } from "@/api/jobs";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { closeDialog, Dialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { takeSnapshots } from "./actions";
import { Field } from "./PlaceFields";
import { Problem } from "./Problem";

/** Counted from 1. */
const ASKED_WORDS = [3, 7, 11];

function Words({ phrase }: { phrase: string }) {
  const words = phrase.split(" ").map((word, at) => ({ word, number: at + 1 }));
  return (
    <ol className="vault-words selectable">
      {words.map(({ word, number }) => (
        <li key={number}>{word}</li>
      ))}
    </ol>
  );
}

export function WordsDialog({ phrase }: { phrase: string }) {
  const { t } = useTranslation();
  return (
    <Dialog title={t("vault.words")} lead={t("vault.wordsLead")} size="wide">
      <Words phrase={phrase} />
    </Dialog>
  );
}

interface Props {
  place: VaultPlace;
  login: VaultLogin;
  phrase: string;
  onHomeDisk: boolean;
}

/** Nothing is uploaded until the user has shown that they have the words. */
export function NewWordsDialog({ place, login, phrase, onHomeDisk }: Props) {
  const { t } = useTranslation();
  const [isWritten, setWritten] = useState(false);
  const [answers, setAnswers] = useState<Record<number, string>>({});
  const creating = useMutation({
    mutationFn: () =>
      runJob("backup", (job) => call("create_vault", { place, login, phrase, job })),
    onSuccess: (id) => {
      closeDialog();
      void takeSnapshots(id);
    },
    networkMode: "always",
  });
  const words = phrase.split(" ");
  const isRight = (number: number) => answers[number]?.trim().toLowerCase() === words[number - 1];
  const confirm = isWritten ? (
    <Button
      tone="primary"
      disabled={!ASKED_WORDS.every(isRight) || creating.isPending}
      onClick={() => creating.mutate()}
    >
      {t("vault.create")}
    </Button>
  ) : (
    <Button tone="primary" onClick={() => setWritten(true)}>
      {t("vault.wordsWritten")}
    </Button>
  );
  return (
    <Dialog
      title={t("vault.words")}
      lead={t(isWritten ? "vault.confirmLead" : "vault.wordsLead")}
      size="wide"
      confirm={confirm}
    >
      {isWritten ? (
        <>
          <div className="vault-fields">
            {ASKED_WORDS.map((number) => (
              <Field
                key={number}
                label={t("vault.word", { number })}
                value={answers[number] ?? ""}
                onChange={(word) => setAnswers((now) => ({ ...now, [number]: word }))}
              />
            ))}
          </div>
          <div>
            <Button tone="link" onClick={() => setWritten(false)}>
              {t("vault.showAgain")}
            </Button>
          </div>
        </>
      ) : (
        <Words phrase={phrase} />
      )}
      {onHomeDisk && <Notice tone="warn">{t("schedule.sameDisk")}</Notice>}
      <Problem error={creating.error} />
    </Dialog>
  );
}
