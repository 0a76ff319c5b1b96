// What DSH's host answers to the link's page script. DSH admits only its own signed-in page here.

import { randomUUID } from "node:crypto";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { attempt } from "./errors.mjs";
import { openInApp, readSettings, runChange } from "./programs.mjs";

/** @import { Context } from "./dsh.d.mts" */
/** @import { Answer, Next } from "./page.d.mts" */

/** The folder's name. Two editions are loaded during an upgrade, and may not share a route. */
const EDITION = path.basename(path.dirname(fileURLToPath(import.meta.url)));
/** Shorter than a proxy lets a request stay silent. */
const MAX_POLL_MS = 25_000;
/** Longer than a page pauses between two requests. */
const FIND_PAGE_MS = 4000;
const PAGE_ANSWER_MS = 15_000;

/**
 * The page that shows what Drydock asks for. A browser slows the timers of a hidden page, so the
 * page keeps a request open. It has few connections to one host, so only one page may do that.
 */
export class Pages {
  /** @type {{ focusedAt: number, answer: (next: Next) => void } | undefined} */
  waiting;
  /** @type {Map<string, (isShown: boolean) => void>} */
  tickets = new Map();

  /**
   * Answers when there is a session to show. The page that was used last is the one that waits.
   * @param {number} focusedAt @param {AbortSignal} signal @returns {Promise<Next>}
   */
  next(focusedAt, signal) {
    if (signal.aborted || (this.waiting && this.waiting.focusedAt >= focusedAt)) {
      return Promise.resolve({ pause: true });
    }
    this.dismiss();
    return new Promise((resolve) => {
      /** @param {Next} next */
      const answer = (next) => {
        clearTimeout(timer);
        if (this.waiting?.answer === answer) this.waiting = undefined;
        resolve(next);
      };
      const timer = setTimeout(answer, MAX_POLL_MS, {}).unref();
      signal.addEventListener("abort", () => answer({}));
      this.waiting = { focusedAt, answer };
    });
  }

  dismiss() {
    this.waiting?.answer({ pause: true });
  }

  /** @param {string} id @returns {Promise<"shown" | "refused" | "no-page">} */
  async show(id) {
    const deadline = Date.now() + FIND_PAGE_MS;
    while (!this.waiting && Date.now() < deadline) await sleep(50);
    const { waiting } = this;
    if (!waiting) return "no-page";
    const ticket = randomUUID();
    /** @type {boolean | null} */
    const isShown = await new Promise((resolve) => {
      this.tickets.set(ticket, resolve);
      setTimeout(resolve, PAGE_ANSWER_MS, null).unref();
      waiting.answer({ show: { id, ticket } });
    });
    this.tickets.delete(ticket);
    if (isShown === null) return "no-page";
    return isShown ? "shown" : "refused";
  }
}

/**
 * A page gives only the id of a session that DSH has, and can undo only its own deletes.
 * @param {Context} ctx @param {string} home
 */
function menuActions(ctx, home) {
  /** The operation that moved each session to the trash. @type {Map<unknown, number>} */
  const trashed = new Map();

  /** @param {unknown} id */
  async function known(id) {
    if (typeof id !== "string") throw new Error("the id is no text");
    const found = ctx.get("sessions")?.get(id) ?? (await ctx.get("sessionPersistence")?.stat(id));
    if (!found) throw new Error("DSH has no such session");
    return id;
  }

  /** @type {Record<string, (body: Record<string, unknown>) => Promise<Answer>>} */
  const actions = {
    async open({ id }) {
      await openInApp(home, await known(id));
      return { done: true, text: "" };
    },
    async trash({ id, isChinese }) {
      const answer = await runChange(home, "trash", await known(id), isChinese === true);
      if (answer.operation) trashed.set(id, answer.operation);
      return answer;
    },
    async undo({ id, isChinese }) {
      const operation = trashed.get(id);
      if (!operation) throw new Error("this menu did not delete it");
      const answer = await runChange(home, "undo", String(operation), isChinese === true);
      if (answer.done) trashed.delete(id);
      return answer;
    },
  };
  return actions;
}

/** Does nothing in a DSH without a page. @param {Context} ctx @param {string} home @param {Pages} pages */
export function servePages(ctx, home, pages) {
  /** @type {Record<string, (body: Record<string, unknown>, signal: AbortSignal) => unknown>} */
  const routes = {
    ...menuActions(ctx, home),
    words: () => readSettings().words,
    next: ({ focusedAt }, signal) => pages.next(Number(focusedAt) || 0, signal),
    shown: ({ ticket, isShown }) => pages.tickets.get(String(ticket))?.(isShown === true),
  };
  ctx.inject(["connection"], (scope) => {
    attempt(() => {
      scope.effect(() => () => pages.dismiss());
      for (const [name, route] of Object.entries(routes)) {
        scope.connection.fetch.register({
          path: `/api/${EDITION}.${name}`,
          methods: ["POST"],
          requestBody: "buffered",
          async fetch(request) {
            try {
              const answer = await route(Object(await request.json()), request.signal);
              return Response.json(answer ?? {});
            } catch (error) {
              return new Response(String(Object(error).message), { status: 400 });
            }
          },
        });
      }
    });
  });
}
