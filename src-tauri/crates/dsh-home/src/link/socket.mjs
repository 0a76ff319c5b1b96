// The private socket on which the link takes Drydock's requests.

import { randomBytes, randomUUID, timingSafeEqual } from "node:crypto";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { attempt, Refusal } from "./errors.mjs";

/** @import { Intent } from "./dsh.d.mts" */

const PROTOCOL = 1;
const MAX_REQUEST_BYTES = 2 << 20;
const MAX_CONNECTIONS = 64;
const MAX_SILENCE_MS = 10_000;

/** These change nothing, and so need no proof of write access. */
const ONLY_LOOKING = ["status", "verdict"];

/**
 * @typedef {{ ids: string[], intents: Intent[], id: string, requestId: string, text: string,
 *   limit: number }} Params
 * @typedef {Record<string, (params: Params) => unknown>} Operations
 */

/**
 * Listens on a private socket, which a record in `folder` names. Returns what stops that.
 * @param {string} folder @param {Operations} operations
 */
export function serve(folder, operations) {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  clearRecordsOfTheDead(folder);
  // A socket's path may have only about 100 bytes, which a home's can exceed.
  const isWindows = process.platform === "win32";
  const socketFolder = isWindows ? undefined : fs.mkdtempSync(path.join(os.tmpdir(), "drydock-"));
  const endpoint = socketFolder
    ? path.join(socketFolder, "s")
    : `\\\\.\\pipe\\drydock-${randomUUID()}`;
  const token = randomBytes(32).toString("hex");
  const record = path.join(folder, `${process.pid}.json`);

  const server = net.createServer((socket) => {
    socket.on("error", () => {});
    attempt(() => converse(socket, folder, token, operations));
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.on("error", () => {}).unref();
  server.listen(endpoint, () =>
    attempt(() => {
      const text = JSON.stringify({ protocol: PROTOCOL, endpoint, token });
      fs.writeFileSync(`${record}.tmp`, text, { mode: 0o600 });
      fs.renameSync(`${record}.tmp`, record);
    }),
  );
  return () => {
    attempt(() => server.close());
    attempt(() => socketFolder && fs.rmSync(socketFolder, { recursive: true, force: true }));
    // During an upgrade, the record may already be the new link's.
    attempt(() => fs.readFileSync(record, "utf8").includes(token) && fs.rmSync(record));
  };
}

/** A DSH that is killed leaves its record. @param {string} folder */
function clearRecordsOfTheDead(folder) {
  for (const file of fs.readdirSync(folder).filter((file) => /^\d+\.json$/.test(file))) {
    try {
      process.kill(Number.parseInt(file, 10), 0);
    } catch (error) {
      if (Object(error).code === "ESRCH") fs.rmSync(path.join(folder, file), { force: true });
    }
  }
}

/**
 * One connection: a greeting, one request and one answer, each a line of JSON.
 * @param {net.Socket} socket @param {string} folder @param {string} token
 * @param {Operations} operations
 */
function converse(socket, folder, token, operations) {
  const nonce = randomBytes(16).toString("hex");
  /** @type {Buffer[]} */
  const chunks = [];
  let length = 0;

  /** @param {Buffer} chunk */
  function gather(chunk) {
    const end = chunk.indexOf("\n");
    chunks.push(end < 0 ? chunk : chunk.subarray(0, end));
    length += chunk.length;
    if (end < 0 && length <= MAX_REQUEST_BYTES) return;
    socket.off("data", gather).setTimeout(0);
    obey()
      .then(
        (result) => ({ result: result ?? null }),
        (error) => ({ error: { code: String(error?.code), message: String(error?.message) } }),
      )
      .then((answer) => socket.setTimeout(MAX_SILENCE_MS).end(`${JSON.stringify(answer)}\n`))
      .catch(() => socket.destroy());
  }

  async function obey() {
    if (length > MAX_REQUEST_BYTES) throw new Refusal("too-large");
    const request = attempt(() => JSON.parse(Buffer.concat(chunks).toString()));
    if (typeof request?.op !== "string") throw new Refusal("malformed");
    const given = Buffer.from(String(request.token));
    if (given.length !== token.length || !timingSafeEqual(given, Buffer.from(token))) {
      throw new Refusal("unauthorized", "the token is wrong");
    }
    // A sandboxed agent can read the token, but cannot write to the home.
    if (!ONLY_LOOKING.includes(request.op)) {
      await fs.promises.unlink(path.join(folder, `${nonce}.proof`)).catch(() => {
        throw new Refusal("unauthorized", "there is no proof of write access");
      });
    }
    const operation = Object.hasOwn(operations, request.op) && operations[request.op];
    if (!operation) throw new Refusal("unknown-op");
    return operation(request.params ?? {});
  }

  socket.unref().setTimeout(MAX_SILENCE_MS);
  socket.on("timeout", () => socket.destroy()).on("data", gather);
  socket.write(`${JSON.stringify({ nonce })}\n`);
}
