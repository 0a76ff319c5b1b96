import {
  Junk,
  Message,
  type MessageReference,
  parse,
  type SyntaxNode,
  type VariableReference,
  Visitor,
} from "@fluent/syntax";
import { expect, it } from "vitest";
import failureType from "@/api/generated/Failure.ts?raw";
import noticeType from "@/api/generated/Notice.ts?raw";
import { formatMessage, hasMessage, type LanguageTag, SOURCES } from "./messages";

/** The variables and the other messages that a part of a file names. */
class References extends Visitor {
  variables = new Set<string>();
  keys = new Set<string>();

  constructor(node: SyntaxNode | null | undefined) {
    super();
    if (node) this.visit(node);
  }

  visitVariableReference({ id }: VariableReference) {
    this.variables.add(id.name);
  }

  visitMessageReference({ id }: MessageReference) {
    this.keys.add(keyOf(id.name));
  }
}

const keyOf = (id: string) => id.replaceAll("_", ".");
const parsed = { en: parse(SOURCES.en, {}), "zh-CN": parse(SOURCES["zh-CN"], {}) };
const messagesOf = (language: LanguageTag) =>
  parsed[language].body.filter((entry) => entry instanceof Message);
const english = new Map(messagesOf("en").map((message) => [keyOf(message.id.name), message]));
/** The window does not read the command's section. */
const KEYS = [...english.keys()].filter((key) => !key.startsWith("cli."));
const LANGUAGES = ["en", "zh-CN"] as const;

function sourceOf(files: Record<string, unknown>): string {
  return Object.values(files).join("\n");
}

const typeScript = sourceOf(
  import.meta.glob(["../**/*.{ts,tsx}", "!**/*.test.*", "!**/generated/**"], {
    query: "?raw",
    import: "default",
    eager: true,
  }),
);
const rust = sourceOf(
  import.meta.glob("../../../src-tauri/{src,crates/drydock-*/src}/**/*.rs", {
    query: "?raw",
    import: "default",
    eager: true,
  }),
);
const command = sourceOf(
  import.meta.glob("../../../src-tauri/crates/drydock-cli/src/*.rs", {
    query: "?raw",
    import: "default",
    eager: true,
  }),
);
const apiTypes = import.meta.glob<string>("../api/generated/*.ts", {
  query: "?raw",
  import: "default",
  eager: true,
});

/** The groups that the command gives to `variant`, and the type whose values name their messages. */
const VARIANT_GROUPS = {
  "cli.action": "Action",
  "cli.every": "Schedule",
  "cli.fileUse": "FileUse",
  "cli.frameState": "FrameState",
  "cli.hindrance": "BlockedReason",
  "cli.masked": "MaskedKind",
  "cli.operationState": "OperationState",
  "cli.phase": "Phase",
  "cli.relation": "Relation",
  "cli.sessionKind": "SessionKind",
  "cli.severity": "Severity",
  "cli.textKind": "TextKind",
};
const variantKeys = [
  ...Object.entries(VARIANT_GROUPS).flatMap(([group, type]) => {
    const [, values = ""] = (apiTypes[`../api/generated/${type}.ts`] ?? "").split("export type");
    return [...values.matchAll(/"([\w-]+)"/g)].map(([, value]) => `${group}.${value}`);
  }),
  ...["user", "assistant", "reasoning", "tool", "context"].map((role) => `cli.role.${role}`),
];

/** The wording that Rust takes of a message. */
function forCommand({ value, attributes }: Message) {
  return attributes[0]?.value ?? value;
}

it("has a current type for the keys", async () => {
  const groups = new Map<string, string[]>();
  for (const key of KEYS) {
    const [group = "", ...rest] = key.split(".");
    groups.set(group, [...(groups.get(group) ?? []), JSON.stringify(rest.join("."))]);
  }
  const lines = [...groups].map(([group, names]) => `  | \`${group}.\${${names.join(" | ")}}\``);
  const head = "// Generated from locales/en.ftl by `npm --prefix ui test -- --update`.";
  await expect(`${head}\nexport type MessageKey =\n${lines.join("\n")};\n`).toMatchFileSnapshot(
    "generated/MessageKey.ts",
  );
});

it.each(LANGUAGES)("is valid, and names only messages that it has, in %s", (language) => {
  expect(parsed[language].body.filter((entry) => entry instanceof Junk)).toEqual([]);
  const ids = messagesOf(language).map(({ id }) => id.name);
  expect(ids).toEqual([...new Set(ids)]);
  const { keys } = new References(parsed[language]);
  expect([...keys].filter((key) => !english.has(key))).toEqual([]);
});

it.each([
  ["window", ({ value }: Message) => value],
  ["command", forCommand],
])("has the same ids and variables in both languages, for the %s", (_, wording) => {
  const shapes = (language: LanguageTag) =>
    messagesOf(language).map((message) => {
      const { variables } = new References(wording(message));
      // A fault's detail is in English, so only other languages need its cause.
      if (message.id.name === "cli_fault") variables.delete("cause");
      return [message.id.name, ...[...variables].sort()].join(" ");
    });
  expect(shapes("zh-CN")).toEqual(shapes("en"));
});

it("has the command's own wording of the same hints in both languages", () => {
  const hints = (language: LanguageTag) =>
    messagesOf(language)
      .filter(({ id, attributes }) => id.name.endsWith("_hint") && attributes.length > 0)
      .map(({ id }) => id.name);
  expect(hints("zh-CN")).toEqual(hints("en"));
});

it("gives the window its last message, and none of the command's", () => {
  expect(hasMessage("en", KEYS.at(-1) ?? "")).toBe(true);
  expect(LANGUAGES.filter((language) => hasMessage(language, "cli.yes"))).toEqual([]);
});

it("leaves no English sentence in the Chinese", () => {
  const isEnglish = (text: string) => /[a-z] [a-z]/.test(text) && !/\p{Script=Han}/u.test(text);
  const inEnglish = (language: LanguageTag) =>
    KEYS.map((key) => formatMessage(language, key, {})).filter(isEnglish);
  expect(inEnglish("zh-CN")).toEqual([]);
  expect(inEnglish("en").length).toBeGreaterThan(100);
});

it.each(LANGUAGES)("names no command in a hint or a notice of the window, in %s", (language) => {
  const texts = KEYS.filter((key) => /^(error.*\.hint|note\..*|advice\..*)$/.test(key)).map((key) =>
    formatMessage(language, key, {}),
  );
  expect(texts.length).toBeGreaterThan(100);
  expect(texts.filter((text) => /drydock [a-z]|--[a-z]/.test(text))).toEqual([]);
});

it.each([
  ["error", failureType, ["", ".hint"]],
  ["note", noticeType, [""]],
])("words every %s code, and no other, from the code's own fields", (group, type, endings) => {
  const fieldsByKey = new Map<string, string[]>();
  for (const [, code, body = ""] of type.matchAll(/"code": "([a-z0-9-]+)"([^}]*)/g)) {
    const fields = [...body.matchAll(/(\w+):/g)].map(([, name = ""]) => name);
    for (const ending of endings) fieldsByKey.set(`${group}.${code}${ending}`, fields);
  }
  const worded = KEYS.filter((key) => key.startsWith(`${group}.`));
  expect(worded.sort()).toEqual([...fieldsByKey.keys()].sort());
  for (const [key, fields] of fieldsByKey) {
    // `explainNote` makes a `size` of the `bytes`.
    const given = fields.includes("bytes") ? [...fields, "size"] : fields;
    const { value, attributes } = english.get(key) ?? {};
    expect(given, key).toEqual(expect.arrayContaining([...new References(value).variables]));
    const { variables } = new References(attributes?.[0]);
    expect(fields, key).toEqual(expect.arrayContaining([...variables]));
  }
});

it("has every message that Rust names", () => {
  const patterns = [
    /\.(?:text|format)\(\s*"(\w+\.[\w.-]+)"/g,
    /"((?:menu|tray|document|branch)\.[\w.]+)"/g,
  ];
  const named = patterns.flatMap((pattern) => [...rust.matchAll(pattern)]);
  expect(named.length).toBeGreaterThan(50);
  expect(named.map(([, key = ""]) => key).filter((key) => !english.has(key))).toEqual([]);
});

it("has every message that the command names", () => {
  // The command has no other text with the shape of a key.
  const texts = [...command.matchAll(/(variant\(\s*)?"([a-z]\w+\.[\w.-]+)"/g)];
  const keys = texts.filter(([, call]) => !call).map(([, , key = ""]) => key);
  expect(keys.length).toBeGreaterThan(200);
  expect([...keys, ...variantKeys].filter((key) => !english.has(key))).toEqual([]);
  const groups = texts.filter(([, call]) => call).map(([, , group]) => `${group}.`);
  const known = [...KEYS, ...variantKeys];
  expect(groups.filter((group) => !known.some((key) => key.startsWith(group)))).toEqual([]);
});

it("has no message that nothing names", () => {
  const named = new Set(
    LANGUAGES.flatMap((language) => [...new References(parsed[language]).keys]),
  );
  for (const key of variantKeys) named.add(key);
  for (const [, key = ""] of (typeScript + rust).matchAll(/"(\w+\.[\w.-]+)"/g)) named.add(key);
  // A key that is put together, such as `list.sort.${sort}`, may name any that fits.
  const templates = [...typeScript.matchAll(/`(\w+\.[\w.]*\$\{[^`]*)`/g)].map(
    ([, template = ""]) =>
      new RegExp(`^${template.replace(/\$\{.*?\}/g, "[\\w-]+").replaceAll(".", "\\.")}$`),
  );
  const isNamed = (key: string) => named.has(key) || templates.some((each) => each.test(key));
  expect([...english.keys()].filter((key) => !isNamed(key))).toEqual([]);
});
