import { convertFileSrc, invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import type { Failure } from "./generated/Failure";
import type { Replies } from "./generated/Replies";
import type { ShellEvent } from "./generated/ShellEvent";
import type { WindowCall } from "./generated/WindowCall";

export type CallName = WindowCall["name"];
export type Args<Name extends CallName> = Extract<WindowCall, { name: Name }>["args"];

/** Calls the Rust side. A call that is refused rejects with a `Failure`. */
export function call<Name extends CallName>(name: Name, args: Args<Name>): Promise<Replies[Name]> {
  return invoke("call", { call: { name, args } });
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
