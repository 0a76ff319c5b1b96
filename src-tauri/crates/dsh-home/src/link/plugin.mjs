// The Drydock link: lets Drydock change this home while DSH is running.
// Drydock wrote this folder. To remove it, use Drydock's Settings or `drydock link uninstall`.
//
// DSH exits on any uncaught error, so every callback here catches. It must also print nothing:
// stdout is the channel of DSH's SDK.

import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, Refusal } from "./errors.mjs";
import { readSettings, runChange } from "./programs.mjs";
import { Pages, servePages } from "./routes.mjs";
import { serve } from "./socket.mjs";

/** @import { Agent, Context, Intent, Services, Slot, Workspace } from "./dsh.d.mts" */
/** @import { Operations } from "./socket.mjs" */

// There is no `inject`: the row loads in every profile, and services are looked up per request.
export const name = "drydock-link";

const TOOL_PREFIX = "mcp__drydock__";
const MAX_IMPORT_MS = 1000;
const SEND_ATTEMPTS = 50;
const SEND_INTERVAL_MS = 100;
const TURN_END_INTERVAL_MS = 250;

/** The codes and names of the errors by which DSH refuses a stored log. */
const REFUSALS = [
  "SESSION_QUERY_PERSISTENCE_FAILED",
  "SESSION_QUERY_CORRUPT_SESSION",
  "SESSION_QUERY_SESSION_NOT_FOUND",
  "SessionFormatUnsupportedError",
  "SessionPersistenceCorruptionError",
];

/** What a change needs of DSH, which calls its plugin API unstable. */
const NEEDED_CALLS = {
  workspaceRegistry: [
    ...["list", "create", "delete", "insertBefore", "indexHeader"],
    ...["archiveSession", "unarchiveSession", "pinSession", "unpinSession"],
  ],
  sessionController: ["list", "prompt", "inspect"],
  sessionPersistence: ["stat", "open"],
  sessionProjectionCache: ["coldSnapshot", "cachedSnapshot"],
  storageDomain: ["get"],
  sessions: ["list", "get"],
  agents: ["get"],
};

/** @param {Context} ctx */
export function apply(ctx) {
  attempt(() => {
    // Releases without this have none of the rest either.
    const profile = ctx.get("profileContext");
    if (!profile) return;
    const dsh = new Dsh(ctx);
    const pages = new Pages();
    /** @type {Operations} */
    const operations = {
      status: () => dsh.status(profile.name),
      verdict: ({ id }) => dsh.verdict(id, profile.home),
      callers: watchCallers(ctx),
      release: ({ ids }) => dsh.release(ids),
      refresh: ({ ids }) => dsh.refresh(ids),
      amend: ({ intents }) => dsh.amend(intents),
      send: ({ id, requestId, text }) => dsh.send(id, requestId, text),
      reply: ({ id, requestId, limit }) => dsh.reply(id, requestId, limit),
      open: ({ id }) => dsh.open(id, pages),
      "archive-after-turn": ({ id }) => dsh.archiveAfterTurn(id, profile.home),
    };
    const folder = path.join(profile.home, "drydock", "run");
    ctx.effect(() => attempt(() => serve(folder, operations)) ?? (() => {}));
    servePages(ctx, profile.home, pages);
  });
}

/**
 * What a module of DSH says; null if it is missing, or too slow for a status to wait for.
 * @template T @param {() => Promise<T>} ask @returns {Promise<T | null>}
 */
function askModule(ask) {
  return Promise.race([ask().catch(() => null), sleep(MAX_IMPORT_MS, null, { ref: false })]);
}

/**
 * An MCP call does not say which session made it, so this remembers who is inside one right now.
 * @param {Context} ctx
 */
function watchCallers(ctx) {
  /** @type {Set<{ session: string, tool: string, arguments: unknown }>} */
  const calls = new Set();
  ctx.on("tools/execute", async (exec, next) => {
    if (!exec?.agent || !exec.name?.startsWith(TOOL_PREFIX)) return next();
    const tool = exec.name.slice(TOOL_PREFIX.length);
    const call = { session: exec.agent.id, tool, arguments: exec.arguments ?? {} };
    calls.add(call);
    try {
      return await next();
    } finally {
      calls.delete(call);
    }
  });
  return () => [...calls];
}

/** What only DSH itself can do. */
class Dsh {
  /** @param {Context} ctx */
  constructor(ctx) {
    this.ctx = ctx;
  }

  /** @template {keyof Services} Name @param {Name} service @returns {Services[Name]} */
  need(service) {
    const found = this.ctx.get(service);
    if (!found) throw new Refusal("unsupported", `this DSH has no ${service}`);
    return found;
  }

  /** @param {string} profile */
  async status(profile) {
    const missing = Object.entries(NEEDED_CALLS).flatMap(([service, calls]) => {
      const found = Object(this.ctx.get(/** @type {keyof Services} */ (service)));
      const lacking = calls.filter((call) => typeof found[call] !== "function");
      return lacking.map((call) => `${service}.${call}`);
    });
    const loaded = attempt(() => this.need("sessions").list()) ?? [];
    const agents = loaded.flatMap(({ id }) => attempt(() => this.need("agents").get(id)) ?? []);
    if (agents[0] && !this.unloaderOf(agents[0])) missing.push("agentLoop.lifecycle");
    const sessions = await Promise.all(
      agents.map(async (agent) => [agent.id, await this.workOf(agent)]),
    );
    // A plain import would look for these in the home.
    const [release, eventTypes] = await Promise.all([
      askModule(async () => {
        const boot = await this.need("loader").import("@deepseek-ai/dsh-app-boot");
        return String(boot.getDshRuntimeVersion());
      }),
      askModule(async () => {
        const session = await this.need("loader").import("@deepseek-ai/dsh-session");
        return [...session.KNOWN_SESSION_EVENT_TYPES].map(String);
      }),
    ]);
    return {
      pid: process.pid,
      parent: process.ppid,
      profile,
      missing,
      sessions: Object.fromEntries(sessions),
      release,
      eventTypes,
      opensSessions: true,
    };
  }

  /**
   * Whether DSH opens the stored log of a session; null if that cannot be told.
   * @param {string} id @param {string} home
   */
  async verdict(id, home) {
    if (typeof id !== "string") throw new Refusal("malformed");
    // The SQLite store imports each log that is read.
    if (fs.existsSync(path.join(home, "sessions", ".segments"))) return null;
    try {
      return { verdict: "opens", events: await this.countStoredEvents(id) };
    } catch (error) {
      const { code, name, message } = Object(error);
      const isRefusal = REFUSALS.includes(code) || REFUSALS.includes(name);
      return isRefusal ? { verdict: "refuses", reason: String(message).toWellFormed() } : null;
    }
  }

  /** @param {string} id */
  async countStoredEvents(id) {
    // Observing a loaded session would tell what is in memory, not what is in its file.
    if (this.need("sessions").get(id)) {
      const log = await this.need("sessionPersistence").open(id, "read");
      try {
        return (await log.read(0)).events.length;
      } finally {
        await log.close();
      }
    }
    const observation = await this.need("sessionQuery").observeSession(id);
    try {
      return observation.events.length;
    } finally {
      observation[Symbol.dispose]();
    }
  }

  /**
   * What unloading a session would cut short; null if it is idle. A scheduled task loads its
   * session again by itself.
   * @param {Agent} agent
   */
  async workOf(agent) {
    const query = { sessionId: agent.id };
    const activity = await this.ctx.waterfall("workspace/session-activity", query, async () => []);
    if (agent.status !== "idle") return "turn";
    const other = activity.find(({ kind }) => kind !== "schedule");
    return other?.kind ?? (agent.inbox.hasPending ? "prompt" : null);
  }

  /**
   * DSH has no call that unloads a session. This is the private effect that keeps it loaded.
   * @param {Agent} agent
   */
  unloaderOf(agent) {
    const label = `agentLoop.lifecycle(${agent.id})`;
    return attempt(() =>
      [...this.ctx.registry.values()]
        .flatMap((runtime) => [...runtime.fibers])
        .flatMap((fiber) => [...fiber._disposables])
        .find((dispose) => Object(dispose)[Symbol.for("cordis.effect")]?.label === label),
    );
  }

  /**
   * Frees the locks of sessions, and stops at the first that is at work, which it returns.
   * @param {string[]} ids
   */
  async release(ids) {
    try {
      for (const id of ids) {
        const agent = this.need("agents").get(id);
        if (!agent) continue;
        const work = await this.workOf(agent);
        if (work) return { id, work };
        const unload = this.unloaderOf(agent);
        if (!unload) throw new Refusal("unsupported", "this DSH cannot unload a session");
        await unload();
      }
      return null;
    } finally {
      // Unloading drops a row from the sidebar, and Drydock may never come back to restore it.
      await this.announce(ids);
    }
  }

  /**
   * Has DSH forget what it knew of sessions whose files have changed, come or gone.
   * @param {string[]} ids
   */
  async refresh(ids) {
    const titles = this.need("storageDomain").get("session_projcache").table("sessions");
    for (const id of ids.filter((id) => !this.need("sessions").get(id))) {
      await titles.delete(id);
      // A log that DSH cannot read keeps its row, with no title.
      if (await this.reindex(id)) await this.cacheTitle(id).catch(() => {});
      this.ctx.emit("api-session/removed", id);
    }
    await this.announce(ids);
  }

  /**
   * The registry remembers each session's folder. Returns whether DSH finds the session.
   * @param {string} id
   */
  async reindex(id) {
    const stored = await this.need("sessionPersistence")
      .stat(id)
      .catch(() => undefined);
    if (stored) await this.need("workspaceRegistry").indexHeader(stored.header);
    return Boolean(stored);
  }

  /** @param {string} id */
  async cacheTitle(id) {
    const cache = this.need("sessionProjectionCache");
    const log = await this.need("sessionPersistence").open(id, "read");
    try {
      cache.coldSnapshot(log.header, log.inheritedEventCount, (await log.read(0)).events);
    } finally {
      await log.close();
    }
    // DSH does not wait for that write itself.
    for (let tries = 0; tries < 400 && !cache.cachedSnapshot(log.header); tries++) await sleep(5);
  }

  /** @param {string[]} ids */
  async announce(ids) {
    const { items } = await this.need("sessionController").list({}, new AbortController().signal);
    for (const row of items.filter(({ sessionId }) => ids.includes(sessionId))) {
      this.ctx.emit("api-session/added", row);
    }
  }

  /**
   * Returns the intents that DSH refused, with the later ones about the same sessions.
   * @param {Intent[]} intents
   */
  async amend(intents) {
    /** @type {Intent[]} */
    const left = [];
    for (const intent of intents) {
      if (left.some(({ session }) => session === intent.session)) left.push(intent);
      else await this.make(intent).catch(() => left.push(intent));
    }
    return left;
  }

  /** Making one twice is the same as making it once. @param {Intent} intent */
  async make(intent) {
    const registry = this.need("workspaceRegistry");
    const { session } = intent;
    const places = ["attach", "archive", "pin"].includes(intent.intent);
    if (places && !(await this.reindex(session)) && !this.need("sessions").get(session)) return;
    const found = registry.list().find((it) => "path" in intent && it.path === intent.path);
    switch (intent.intent) {
      case "attach":
        return this.attach(
          session,
          await registry.create(intent.path, intent.title ?? undefined),
          intent.slot,
        );
      case "detach":
        return this.detach(session);
      case "archive":
        return registry.archiveSession(session);
      case "unarchive":
        return registry.unarchiveSession(session);
      case "pin":
        return registry.archivedSessionIds.includes(session) || registry.pinSession(session);
      case "unpin":
        return registry.unpinSession(session);
      case "add-workspace":
        return registry.create(intent.path, intent.title);
      // A running DSH has done its grouping.
      case "keep-grouping":
        return;
      case "drop-empty-workspace":
        return found?.sessionIds.length === 0 && registry.delete(found.id);
      case "remove-workspace":
        return found && registry.delete(found.id);
      case "rename-workspace":
        return found?.setTitle(intent.title);
      case "order-workspace": {
        const others = registry.list().filter((other) => other !== found);
        const next = followerOf(
          intent.slot,
          others.map((other) => other.path),
        );
        return found && registry.insertBefore(found.id, others.find((it) => it.path === next)?.id);
      }
      default:
        throw new Refusal("unknown-intent");
    }
  }

  /** @param {string} id @param {Workspace} workspace @param {Slot} slot */
  async attach(id, workspace, slot) {
    // DSH does not check this, and a session in two workspaces breaks its next start.
    await this.detach(id, workspace);
    const members = workspace.sessionIds;
    if (members.includes(id)) return;
    await workspace.attachSession(id);
    if (slot !== "first") await workspace.insertSessionBefore(id, followerOf(slot, members));
  }

  /** @param {string} id @param {Workspace} [except] */
  async detach(id, except) {
    for (const workspace of this.need("workspaceRegistry").list()) {
      if (workspace.id !== except?.id) await workspace.detachSession(id);
    }
  }

  /** @param {string} id @param {Pages} pages */
  async open(id, pages) {
    if (typeof id !== "string") throw new Refusal("malformed");
    // A page would take an archived session, and show nothing.
    if (this.need("workspaceRegistry").archivedSessionIds.includes(id)) return "archived";
    // A page cannot open a session that came after it was loaded, until it is told of it.
    await this.announce([id]);
    return pages.show(id);
  }

  /**
   * DSH archives no session that is at work. This has Drydock archive it afterwards, so that the
   * change is in its history.
   * @param {string} id @param {string} home
   */
  archiveAfterTurn(id, home) {
    if (!this.need("agents").get(id)) throw new Refusal("not-loaded");
    fs.accessSync(readSettings().command);
    const isAtWork = async () => {
      const agent = this.need("agents").get(id);
      return Boolean(agent && (await this.workOf(agent)));
    };
    const archive = async () => {
      for (;;) {
        while (await isAtWork()) await sleep(TURN_END_INTERVAL_MS, null, { ref: false });
        const { done } = await runChange(home, "archive", id);
        // Another turn may have begun in between.
        if (done || !(await isAtWork())) return;
      }
    };
    archive().catch(() => {});
  }

  /** @param {string} id @param {string} requestId @param {string} text */
  async send(id, requestId, text) {
    // A newer DSH takes an empty prompt as a request to retry the last turn.
    if (!text.trim()) throw new Refusal("empty-prompt", "the message is empty");
    for (let attempts = 1; ; attempts++) {
      try {
        await this.need("sessionController").prompt(
          { sessionId: id, requestId, mode: "queue", content: [{ type: "text", text }] },
          new AbortController().signal,
        );
        return;
      } catch (error) {
        // An agent that is being unloaded takes nothing. Once it is gone, DSH loads a new one.
        const isClosing = [error, Object(error).cause].some(
          (it) => Object(it).code === "AGENT_CLOSED",
        );
        if (!isClosing || attempts === SEND_ATTEMPTS) throw error;
        await sleep(SEND_INTERVAL_MS);
      }
    }
  }

  /**
   * How the turn that took a request stands, with the last thing that the assistant said in it.
   * @param {string} id @param {string} requestId @param {number} limit in UTF-16 units
   */
  async reply(id, requestId, limit) {
    // Asked first: a turn that ends in between must not look as if it had been cut off.
    const agent = this.need("agents").get(id);
    const isAtWork = agent?.status === "running" || agent?.inbox.hasPending;
    const { events } = await this.need("sessionController").inspect(id);
    const taken = events.findLastIndex(
      ({ type, data }) => type === "user/message" && data.source?.rpcId === requestId,
    );
    if (taken < 0) return { status: isAtWork ? "running" : "not-delivered" };
    let text = "";
    for (const { type, data } of events.slice(taken + 1)) {
      if (type === "turn/end") return { status: "done", reason: data.reason?.kind, text };
      const blocks = type === "assistant/message" ? (data.message?.content ?? []) : [];
      const said = blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("");
      text = said.slice(0, limit).toWellFormed() || text;
    }
    return isAtWork ? { status: "running" } : { status: "done", reason: "interrupted", text };
  }
}

/** What comes after a new member of `list`; nothing if it is last. @param {Slot} slot @param {string[]} list */
function followerOf(slot, list) {
  if (slot === "first") return list[0];
  const { followers, index } = slot.before;
  return followers.find((other) => list.includes(other)) ?? list[index ?? list.length];
}
