import type { Literal } from "mdast";
import type { Extension as TreeExtension } from "mdast-util-from-markdown";
import type { Code, Construct, Effects, State } from "micromark-util-types";
import type { Processor } from "unified";

/** Its value is the formula as it was written, with the marks around it. */
interface FormulaNode extends Literal {
  type: "formula";
}

declare module "mdast" {
  interface RootContentMap {
    formula: FormulaNode;
  }
}

declare module "micromark-util-types" {
  interface TokenTypeMap {
    formula: "formula";
    formulaText: "formulaText";
  }
}

/** A longer formula is shown as it was written. */
export const MOST_FORMULA_CHARACTERS = 4000;

interface Notation {
  open: string;
  close: string;
  isDisplay: boolean;
  /** Within a line, tells a formula from prose that has the same marks. */
  accepts?: (tex: string, next: string) => boolean;
}

const DOUBLE_DOLLARS: Notation = { open: "$$", close: "$$", isDisplay: true };
const DOLLARS: Notation = {
  open: "$",
  close: "$",
  isDisplay: false,
  // Neither `$5 and $10` nor `$HOME/$USER` is one.
  accepts: (tex, next) => !/^\s|\s$|`/.test(tex) && !/[a-z\d]/i.test(next),
};
const BRACKETS: Notation = {
  open: "\\[",
  close: "\\]",
  isDisplay: true,
  // `\[1\]` is also how Markdown writes plain brackets.
  accepts: (tex) => /[\\^_=+<>(]/.test(tex),
};
const PARENTHESES: Notation = { open: "\\(", close: "\\)", isDisplay: false };

/** The TeX of a formula as it was written. A block may lack its closing mark. */
export function parseFormula(written: string): { tex: string; isDisplay: boolean } {
  const notations = [DOUBLE_DOLLARS, DOLLARS, BRACKETS, PARENTHESES];
  const notation = notations.find(({ open }) => written.startsWith(open));
  if (!notation) return { tex: written, isDisplay: true };
  const { open, close, isDisplay } = notation;
  const end = written.endsWith(close) ? -close.length : undefined;
  return { tex: written.slice(open.length, end), isDisplay };
}

/**
 * A plugin of remark that makes a `var` element of each formula. `remark-math` would take prices
 * for formulas, and knows only dollars.
 */
export function remarkFormulas(this: Processor) {
  const [dollar, backslash] = ["$".charCodeAt(0), "\\".charCodeAt(0)];
  const data = this.data();
  data.micromarkExtensions ??= [];
  data.micromarkExtensions.push({
    flow: { [dollar]: block(DOUBLE_DOLLARS), [backslash]: block(BRACKETS) },
    text: {
      [dollar]: [inline(DOUBLE_DOLLARS), inline(DOLLARS)],
      [backslash]: [inline(BRACKETS), inline(PARENTHESES)],
    },
  });
  data.fromMarkdownExtensions ??= [];
  data.fromMarkdownExtensions.push(TO_TREE);
}

const TO_TREE: TreeExtension = {
  enter: {
    formula(token) {
      const value = this.sliceSerialize(token).trim();
      const data = { hName: "var", hProperties: { title: value }, hChildren: [] };
      this.enter({ type: "formula", value, data }, token);
    },
  },
  exit: {
    formula(token) {
      this.exit(token);
    },
  },
};

/** micromark gives line endings the codes below -2, and tabs -2 and -1. */
const isLineEnding = (code: Code) => code !== null && code < -2;

function characterOf(code: Code): string {
  if (code === null) return "";
  if (isLineEnding(code)) return "\n";
  return code < 0 ? " " : String.fromCharCode(code);
}

function consume(effects: Effects, code: Code) {
  const type = isLineEnding(code) ? "lineEnding" : "formulaText";
  effects.enter(type);
  effects.consume(code);
  effects.exit(type);
}

/** Whether `written` has come to its closing mark, and no backslash escapes that. */
function isClosed(written: string, { open, close }: Notation): boolean {
  if (written.length < open.length + close.length || !written.endsWith(close)) return false;
  let backslashes = 0;
  while (written.at(-close.length - backslashes - 1) === "\\") backslashes++;
  return backslashes % 2 === 0;
}

function inline(notation: Notation): Construct {
  const { open, close, accepts = () => true } = notation;
  return {
    tokenize(effects, ok, nok) {
      let written = "";
      const inside: State = (code) => {
        if (isClosed(written, notation)) {
          const tex = written.slice(open.length, -close.length);
          if (!tex.trim() || !accepts(tex, characterOf(code))) return nok(code);
          effects.exit("formula");
          return ok(code);
        }
        // A second opening mark ends the attempt, or a text full of them would be read over and over.
        if (isClosed(written, { ...notation, close: open })) return nok(code);
        if (written === "") effects.enter("formula");
        written += characterOf(code);
        const opens = written.length > open.length || open.startsWith(written);
        if (code === null || !opens || written.length > MOST_FORMULA_CHARACTERS) return nok(code);
        consume(effects, code);
        return inside;
      };
      return inside;
    },
  };
}

/** Succeeds if the next line is still within the list item or quotation that holds this one. */
const NEXT_LINE: Construct = {
  partial: true,
  tokenize(effects, ok, nok) {
    return (ending) => {
      consume(effects, ending);
      return (code) => (this.parser.lazy[this.now().line] ? nok(code) : ok(code));
    };
  },
};

/** Starts with its mark alone on a line. No line in it is taken for a heading or a list. */
function block(notation: Notation): Construct {
  return {
    concrete: true,
    tokenize(effects, ok, nok) {
      let line = "";
      const opening: State = (code) => {
        if (isLineEnding(code) && line.trim() === notation.open) {
          return this.interrupt ? ok(code) : lineEnd(code);
        }
        if (line === "") effects.enter("formula");
        line += characterOf(code);
        if (code === null || isLineEnding(code)) return nok(code);
        if (!notation.open.startsWith(line.trim())) return nok(code);
        consume(effects, code);
        return opening;
      };
      const lineEnd: State = (code) => effects.check(NEXT_LINE, nextLine, end)(code);
      const nextLine: State = (code) => {
        line = notation.open;
        consume(effects, code);
        return inside;
      };
      const inside: State = (code) => {
        if (code === null || isClosed(line, notation)) return end(code);
        if (isLineEnding(code)) return lineEnd(code);
        line += characterOf(code);
        consume(effects, code);
        return inside;
      };
      const end: State = (code) => {
        effects.exit("formula");
        if (code === null || isLineEnding(code)) return ok(code);
        effects.enter("paragraph");
        effects.enter("chunkText", { contentType: "text" });
        return textAfter(code);
      };
      const textAfter: State = (code) => {
        if (code !== null && !isLineEnding(code)) {
          effects.consume(code);
          return textAfter;
        }
        effects.exit("chunkText");
        effects.exit("paragraph");
        return ok(code);
      };
      return opening;
    },
  };
}
