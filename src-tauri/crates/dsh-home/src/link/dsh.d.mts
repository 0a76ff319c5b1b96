// As much of DSH's plugin API as the link uses, and the intents that Drydock sends it.

export interface Context {
  get<Name extends keyof Services>(service: Name): Services[Name] | undefined;
  effect(start: () => () => void): void;
  inject(services: ["connection"], start: (scope: Context & Connected) => void): void;
  on(event: "tools/execute", around: (call: ToolCall, next: () => unknown) => unknown): void;
  emit(event: "api-session/added", row: Row): void;
  emit(event: "api-session/removed", id: string): void;
  waterfall(
    event: "workspace/session-activity",
    query: { sessionId: string },
    last: () => Promise<[]>,
  ): Promise<{ kind: string }[]>;
  /** Private. */
  registry: Map<unknown, { fibers: Iterable<{ _disposables: Iterable<() => unknown> }> }>;
}

interface Connected {
  connection: {
    fetch: {
      register(route: {
        path: string;
        methods: string[];
        requestBody: "buffered";
        fetch(request: Request): Promise<Response>;
      }): void;
    };
  };
}

export interface Services {
  profileContext: { name: string; home: string };
  loader: {
    import(name: "@deepseek-ai/dsh-session"): Promise<{ KNOWN_SESSION_EVENT_TYPES: Set<string> }>;
    import(name: "@deepseek-ai/dsh-app-boot"): Promise<{ getDshRuntimeVersion(): string }>;
  };
  sessionQuery: {
    observeSession(id: string): Promise<{ events: Event[]; [Symbol.dispose](): void }>;
  };
  agents: { get(id: string): Agent | undefined };
  sessions: { list(): { id: string }[]; get(id: string): object | undefined };
  storageDomain: {
    get(domain: string): { table(name: string): { delete(key: string): Promise<unknown> } };
  };
  sessionPersistence: {
    stat(id: string): Promise<{ header: Header } | undefined>;
    open(id: string, mode: "read"): Promise<Log>;
  };
  sessionProjectionCache: {
    coldSnapshot(header: Header, inherited: number, events: Event[]): unknown;
    cachedSnapshot(header: Header): object | undefined;
  };
  sessionController: {
    list(request: object, signal: AbortSignal): Promise<{ items: Row[] }>;
    inspect(id: string): Promise<{ events: Event[] }>;
    prompt(
      request: { sessionId: string; requestId: string; mode: "queue"; content: Block[] },
      signal: AbortSignal,
    ): Promise<unknown>;
  };
  workspaceRegistry: {
    archivedSessionIds: string[];
    list(): Workspace[];
    create(path: string, title?: string): Promise<Workspace>;
    delete(id: string): Promise<boolean>;
    insertBefore(id: string, before: string | undefined): Promise<unknown>;
    archiveSession(id: string): Promise<void>;
    unarchiveSession(id: string): Promise<void>;
    pinSession(id: string): Promise<void>;
    unpinSession(id: string): Promise<void>;
    /** Private. */
    indexHeader(header: Header): Promise<void>;
  };
}

export interface Agent {
  id: string;
  status: string;
  inbox: { hasPending: boolean };
}

export interface Workspace {
  id: string;
  path: string;
  sessionIds: string[];
  setTitle(title: string): Promise<void>;
  attachSession(id: string): Promise<void>;
  detachSession(id: string): Promise<void>;
  insertSessionBefore(id: string, before: string | undefined): Promise<void>;
}

export type Slot = "first" | { before: { followers: string[]; index: number | null } };

export type Intent = { session: string } & (
  | { intent: "attach"; path: string; title: string | null; slot: Slot }
  | { intent: "detach" | "archive" | "unarchive" | "pin" | "unpin" }
  | { intent: "add-workspace" | "rename-workspace"; path: string; title: string }
  | { intent: "keep-grouping" }
  | { intent: "order-workspace"; path: string; slot: Slot }
  | { intent: "drop-empty-workspace" | "remove-workspace"; path: string }
);

interface ToolCall {
  name?: string;
  agent?: { id: string };
  arguments?: unknown;
}

interface Header {
  id: string;
}

interface Row {
  sessionId: string;
}

interface Block {
  type: string;
  text: string;
}

interface Event {
  type: string;
  data: { source?: { rpcId?: string }; reason?: { kind: string }; message?: { content: Block[] } };
}

interface Log {
  header: Header;
  inheritedEventCount: number;
  read(from: number): Promise<{ events: Event[] }>;
  close(): Promise<void>;
}
