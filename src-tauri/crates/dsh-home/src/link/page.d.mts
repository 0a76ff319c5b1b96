// As much of DSH's page as the link uses, and what the link's two halves say to each other.

/** `settings.json`, which Drydock writes beside the plugin. */
export interface Settings {
  command: string;
  app: string;
  ownDir: string | null;
  words: { en: Words; zh: Words };
}

export type Words = Record<"open" | "trash" | "undo" | "failed", string>;

/** What `drydock link run` prints. */
export interface Answer {
  done: boolean;
  text: string;
  operation?: number | null;
}

/** With neither member, the page asks again at once. */
export interface Next {
  show?: { id: string; ticket: string };
  pause?: boolean;
}

export interface Notice {
  done: boolean;
  text: string;
  undo?: () => unknown;
}

export interface PageWindow {
  __ModuleLoader__: {
    load(plugin: { id: string; factory(load: Modules): { apply(ctx: PageContext): void } }): void;
  };
  focus(): void;
  addEventListener(type: "focus", listener: () => unknown, until: { signal: AbortSignal }): void;
}

export interface PageContext {
  inject(services: string[], start: (scope: PageContext) => void): unknown;
  effect(start: () => () => void): void;
  get(service: "locale"): { getLocale?(): { active: string } } | undefined;
  get(service: "uiWorkspace"): Navigation | undefined;
  uiWorkspace: Navigation;
  slots: {
    inject(slot: string, start: () => unknown): unknown;
    register(entry: { name: string; id: string; order: number }, component: Component): unknown;
  };
}

export interface Navigation {
  openSession(id: string): void;
  mainReference?: { sessionId: string };
  clearMain?(): void;
}

/** A React component. */
export type Component = (props: never) => unknown;

export interface RowProps {
  sessionId: string;
  useMenuOpenState(): [boolean, (isOpen: boolean) => void];
}

export interface Modules {
  (
    name: "react",
  ): {
    createElement(component: Component, props: object, child?: string): unknown;
    useSyncExternalStore<T>(subscribe: (listener: () => void) => () => void, read: () => T): T;
  };
  (name: "@deepseek-ai/dsh-client-ui-primitives"): Record<string, Component | undefined>;
}
