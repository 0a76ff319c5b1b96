// Starts Drydock's two programs from inside DSH. Their paths come from the file that Drydock wrote
// beside this one, and no shell is involved.

import { execFile, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";

/** @import { Answer, Settings } from "./page.d.mts" */

/** An app that cannot start, as without a display, has ended by then. */
const APP_START_MS = 2000;

/** @returns {Settings} */
export function readSettings() {
  return JSON.parse(fs.readFileSync(new URL("settings.json", import.meta.url), "utf8"));
}

/** @param {Settings} settings */
function optionsFor({ ownDir }) {
  // On Windows a program keeps its working folder from being moved, so that is not a project's.
  return { cwd: os.homedir(), env: { ...process.env, DRYDOCK_DIR: ownDir ?? "" } };
}

/**
 * Has the command make a change, through its journal. Rejects if the command gave no answer.
 * @param {string} home @param {"trash" | "archive" | "undo"} change
 * @param {string} subject a session's id, or the number of the operation to undo
 * @returns {Promise<Answer>}
 */
export function runChange(home, change, subject, isChinese = false) {
  return new Promise((resolve, reject) => {
    const settings = readSettings();
    const language = isChinese ? ["--chinese"] : [];
    const words = [`--home=${home}`, "--json", "link", "run", ...language, change, "--", subject];
    const options = { ...optionsFor(settings), windowsHide: true };
    execFile(settings.command, words, options, (error, output) => {
      try {
        const { done, text, operation } = JSON.parse(output);
        if (typeof text !== "string") throw new Error("the answer has no text");
        resolve({ done, text, operation });
      } catch (unreadable) {
        reject(error ?? unreadable);
      }
    });
  });
}

/**
 * Shows a session in Drydock's window. An app that is running takes it over from the new one.
 * @param {string} home @param {string} id @returns {Promise<void>}
 */
export function openInApp(home, id) {
  return new Promise((resolve, reject) => {
    const settings = readSettings();
    const app = spawn(settings.app, [`--home=${home}`, `--session=${id}`], {
      ...optionsFor(settings),
      detached: true,
      stdio: "ignore",
    });
    app.on("error", reject).unref();
    app.on("exit", (code) => (code === 0 ? resolve() : reject(new Error(`exit ${code}`))));
    setTimeout(resolve, APP_START_MS).unref();
  });
}
