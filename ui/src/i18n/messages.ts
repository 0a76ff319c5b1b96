import { FluentBundle, FluentResource, type FluentVariable } from "@fluent/bundle";
import en from "../../../locales/en.ftl?raw";
import zh from "../../../locales/zh-CN.ftl?raw";
import type { MessageKey } from "./generated/MessageKey";

/** The files in `locales/`, which the Rust side reads too. */
export const SOURCES = { en, "zh-CN": zh };

export type LanguageTag = keyof typeof SOURCES;

const bundles = new Map<LanguageTag, FluentBundle>();

function bundleOf(language: LanguageTag): FluentBundle {
  let bundle = bundles.get(language);
  if (!bundle) {
    bundle = new FluentBundle(language, {
      // Isolation marks around variables would end up in what the user copies.
      useIsolating: false,
      functions: { IS_EMPTY: ([text]) => (text === "" ? "yes" : "no") },
    });
    const [forWindow = ""] = SOURCES[language].split("\n## The command", 1);
    bundle.addResource(new FluentResource(forWindow));
    bundles.set(language, bundle);
  }
  return bundle;
}

/** The key "list.sort.title" names the message `list_sort_title`. */
function patternOf(language: LanguageTag, key: string) {
  return bundleOf(language).getMessage(key.replaceAll(".", "_"))?.value;
}

export function hasMessage(language: LanguageTag, key: string): key is MessageKey {
  return Boolean(patternOf(language, key));
}

/** A variable that is neither text nor a number is empty. An unknown key is given back as it is. */
export function formatMessage(language: LanguageTag, key: string, variables: object): string {
  const pattern = patternOf(language, key);
  if (!pattern) return key;
  const values: Record<string, FluentVariable> = {};
  for (const [name, value] of Object.entries(variables)) {
    values[name] = typeof value === "string" || typeof value === "number" ? value : "";
  }
  // Given a list for its errors, Fluent shows a missing variable's name rather than throwing.
  return bundleOf(language).formatPattern(pattern, values, []);
}
