import { convertFileSrc, invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import type { Failure } from "./generated/Failure";
import type { HomeCall } from "./generated/HomeCall";
import type { HomeReplies } from "./generated/HomeReplies";
import type { ShellEvent } from "./generated/ShellEvent";
import type { WindowCall } from "./generated/WindowCall";
import type { WindowReplies } from "./generated/WindowReplies";
import { learnTitles } from "./titles";

/** Any call on the home can be made as a job, which reports progress and can be cancelled. */
type AsJob<Call> = Call extends { name: infer Name; args: infer Given }
  ? { name: Name; args: Given & { job?: number } }
  : never;
type AnyCall = AsJob<HomeCall> | WindowCall;
type Replies = HomeReplies & WindowReplies;

export type CallName = AnyCall["name"];
export type Args<Name extends CallName> = Extract<AnyCall, { name: Name }>["args"];

/** The replies that come at every turn and keystroke, which are not worth looking through. */
const WITHOUT_NOTICES: CallName[] = ["list", "page", "details", "search"];

/** Calls the Rust side. A call that is refused rejects with a `Failure`. */
export async function call<Name extends CallName>(
  name: Name,
  args: Args<Name>,
): Promise<Replies[Name]> {
  try {
    const reply = await send(name, args);
    if (!WITHOUT_NOTICES.includes(name)) await learnTitles(reply, lookUp);
    return reply;
  } catch (error) {
    await learnTitles(error, lookUp);
    throw error;
  }
}

function send<Name extends CallName>(name: Name, args: Args<Name>): Promise<Replies[Name]> {
  return invoke("call", { call: { name, args } });
}

async function lookUp(ids: string[]) {
  const range = { offset: 0, limit: ids.length };
  return (await send("list", { query: { ids, subagents: true }, range })).sessions;
}

export function onShellEvent(handle: (event: ShellEvent) => void) {
  return listen<ShellEvent>("shell", ({ payload }) => handle(payload));
}

export function attachmentUrl(id: string): string {
  return convertFileSrc(id, "attachment");
}

export function isFailure(error: unknown, code?: Failure["code"]): error is Failure {
  if (typeof error !== "object" || error === null || !("code" in error && "hint" in error)) {
    return false;
  }
  return code === undefined || error.code === code;
}
