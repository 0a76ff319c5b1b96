import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { BackupSettings } from "@/api/generated/BackupSettings";
import type { Schedule } from "@/api/generated/Schedule";
import { HOME } from "@/api/queries";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { closeDialog, Dialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Segments } from "@/components/Segments";
import { Select } from "@/components/Select";
import { explain } from "@/i18n/explain";
import { formatBytes } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { saveSettings } from "./actions";
import { TrayChoices } from "./TrayChoices";

const SCHEDULES: Schedule[] = ["off", "hourly", "daily", "weekly"];

const CAPS = [100, 500, 2000, 10_000];

export function ScheduleDialog({ saved }: { saved: BackupSettings }) {
  const { t } = useTranslation();
  const [settings, setSettings] = useState(saved);
  const [keep, setKeep] = useState(String(saved.keep));
  const change = (change: Partial<BackupSettings>) => setSettings((now) => ({ ...now, ...change }));
  const { schedule, folder, files, git, exclude, largeFolders } = settings;
  const destination = useQuery({
    queryKey: [...HOME, "destination", folder],
    queryFn: () => call("destination", { folder }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  // An empty field must not stand for keeping fewer than the user meant.
  const saving = useMutation({
    mutationFn: () => saveSettings({ ...settings, keep: Number(keep) || saved.keep }),
    onSuccess: closeDialog,
    networkMode: "always",
  });
  const error = destination.error ?? saving.error;
  const problem = error && explain(error);
  const shown = destination.data?.folder ?? folder ?? "";
  const needsFolder = schedule !== "off" && folder === null;

  async function chooseFolder() {
    const folder = await call("pick_folder", { title: t("schedule.chooseTitle") });
    if (folder) change({ folder });
  }

  return (
    <Dialog
      title={t("schedule.title")}
      lead={t("schedule.lead")}
      size="wide"
      confirm={
        <Button
          tone="primary"
          disabled={needsFolder || destination.isError || saving.isPending}
          onClick={() => saving.mutate()}
        >
          {t("schedule.save")}
        </Button>
      }
    >
      <Segments<Schedule>
        label={t("schedule.every")}
        value={schedule}
        options={SCHEDULES.map((name) => [name, t(`schedule.options.${name}`)])}
        onChange={(schedule) => change({ schedule })}
      />
      <div className="setting schedule-folder">
        <span>{t("schedule.folder")}</span>
        <span className="clip selectable" title={shown}>
          {shortPath(shown)}
        </span>
        <Button onClick={chooseFolder}>{t("schedule.choose")}</Button>
      </div>
      {needsFolder && (
        <Notice
          tone="info"
          action={
            <Button onClick={() => change({ folder: shown })}>{t("schedule.useDefault")}</Button>
          }
        >
          {t("schedule.chooseFirst")}
        </Notice>
      )}
      {destination.data?.onHomeDisk && <Notice tone="warn">{t("schedule.sameDisk")}</Notice>}
      {schedule !== "off" && <TrayChoices />}
      <label className="setting schedule-keep">
        {t("schedule.keep")}
        <input
          className="field"
          inputMode="numeric"
          maxLength={4}
          value={keep}
          onChange={({ target }) => setKeep(target.value.normalize("NFKC").replace(/\D/g, ""))}
        />
      </label>
      <Checkbox
        label={t("schedule.files")}
        hint={t("schedule.filesHint")}
        checked={files}
        onChange={(files) => change({ files })}
      />
      {files && (
        <div className="schedule-files">
          <Checkbox label={t("schedule.git")} checked={git} onChange={(git) => change({ git })} />
          {saved.largeFolders.map((large) => (
            <Checkbox
              key={large}
              label={t("schedule.large", { folder: shortPath(large) })}
              checked={largeFolders.includes(large)}
              onChange={(takes) =>
                change({
                  largeFolders: takes
                    ? [...largeFolders, large]
                    : largeFolders.filter((it) => it !== large),
                })
              }
            />
          ))}
          <div className="setting">
            {t("schedule.askAbove")}
            <Select
              label={t("schedule.askAbove")}
              value={settings.askAboveMegabytes}
              options={[...new Set([...CAPS, saved.askAboveMegabytes])].map((megabytes) => [
                megabytes,
                formatBytes(megabytes * 1e6),
              ])}
              onChange={(askAboveMegabytes) => change({ askAboveMegabytes })}
            />
          </div>
          <label>
            {t("schedule.exclude")}
            <textarea
              className="field"
              spellCheck={false}
              value={exclude.join("\n")}
              onChange={({ target }) => change({ exclude: target.value.split("\n") })}
            />
            <small>{t("schedule.excludeHint")}</small>
          </label>
        </div>
      )}
      {problem && <Notice tone="danger">{`${problem.message} ${problem.hint}`}</Notice>}
    </Dialog>
  );
}
