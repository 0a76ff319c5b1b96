import "./vault.css";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { VaultPlace } from "@/api/generated/VaultPlace";
import { runJob } from "@/api/jobs";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { closeDialog, Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Segments } from "@/components/Segments";
import { refreshBackups } from "@/features/backups/queries";
import { restoreFrom } from "@/features/backups/RestoreDialog";
import { ensureHome } from "@/features/home/open";
import { offerSync } from "@/features/sync/SyncDialog";
import { takeSnapshots } from "./actions";
import { Field, PlaceFields } from "./PlaceFields";
import { Problem } from "./Problem";
import { kindOf, NO_LOGIN, NO_PLACE, type PlaceKind, withScheme } from "./place";
import { NewWordsDialog } from "./WordsDialog";

const KINDS: PlaceKind[] = ["folder", "webdav", "s3"];

type Purpose = "add" | "restore" | "login";

export function addPlace() {
  showDialog(<PlaceDialog purpose="add" />);
}

export async function restoreFromVault() {
  await ensureHome();
  showDialog(<PlaceDialog purpose="restore" />);
}

export function changeLogin(place: VaultPlace) {
  showDialog(<PlaceDialog purpose="login" initial={place} />);
}

function PlaceDialog({ purpose, initial = NO_PLACE }: { purpose: Purpose; initial?: VaultPlace }) {
  const { t } = useTranslation();
  const [kind, setKind] = useState(kindOf(initial));
  const [typed, setTyped] = useState(initial);
  const [login, setLogin] = useState(NO_LOGIN);
  const [words, setWords] = useState("");
  const [hasVault, setHasVault] = useState(false);
  const place = withScheme(kind, typed);
  const joins = purpose !== "add" || hasVault;

  async function test() {
    const found = await runJob("preview", (job) => call("test_place", { place, login, job }));
    if (found.hasVault) return setHasVault(true);
    const phrase = await call("new_recovery_phrase", {});
    showDialog(<NewWordsDialog {...{ place, login, phrase }} onHomeDisk={found.onHomeDisk} />);
  }

  async function join() {
    const phrase = words.trim() || null;
    const { id, path } = await runJob("preview", (job) =>
      call("join_vault", { place, login, phrase, job }),
    );
    void refreshBackups();
    closeDialog();
    // A failure of either is shown where it happens, since this dialog is gone.
    if (purpose === "restore") return void restoreFrom([path]);
    if (purpose === "add") return offerSync(id);
    void takeSnapshots(id);
  }

  const going = useMutation({ mutationFn: joins ? join : test, networkMode: "always" });

  function changePlace(change: Partial<VaultPlace>) {
    setTyped((now) => ({ ...now, ...change }));
    setHasVault(false);
  }

  return (
    <Dialog
      title={t(purpose === "add" ? "vault.addTitle" : "vault.joinTitle")}
      lead={purpose === "login" ? undefined : t(joins ? "vault.joinLead" : "vault.addLead")}
      size="wide"
      confirm={
        <Button
          tone="primary"
          disabled={!typed.address.trim() || going.isPending}
          onClick={() => going.mutate()}
        >
          {t(going.isPending ? "vault.testing" : joins ? "vault.join" : "vault.test")}
        </Button>
      }
    >
      {purpose !== "login" && (
        <Segments<PlaceKind>
          label={t("vault.kind")}
          value={kind}
          options={KINDS.map((name) => [name, t(`vault.kinds.${name}`)])}
          onChange={(kind) => {
            setKind(kind);
            changePlace(NO_PLACE);
            going.reset();
          }}
        />
      )}
      <PlaceFields
        {...{ kind, login }}
        place={typed}
        onPlace={changePlace}
        onLogin={(change) => setLogin((now) => ({ ...now, ...change }))}
      />
      {hasVault && <Notice tone="info">{t("vault.hasVault")}</Notice>}
      {joins && purpose !== "login" && (
        <Field label={t("vault.words")} value={words} onChange={setWords} />
      )}
      <Problem error={going.error} />
    </Dialog>
  );
}
