import "./markdown.css";
import { createContext, type MouseEvent, memo, type ReactNode, use, useMemo } from "react";
import { ErrorBoundary } from "react-error-boundary";
import ReactMarkdown, { type Components, type ExtraProps } from "react-markdown";
import { call } from "@/api/shell";
import { KnownSecrets, TextWithSecrets } from "@/features/secrets/HiddenSecrets";
import { holdsSecret, placeholdersFor, revealed } from "@/features/secrets/spellings";
import { CodeBlock } from "./CodeBlock";
import { Diagram } from "./Diagram";
import { Formula } from "./Formula";
import { asWritten, prepared } from "./markdownFixes";
import { codeAt, PLUGINS, wrapTexts } from "./markdownSyntax";

/** All of the Markdown, while only its start is shown. */
const Whole = createContext<string | undefined>(undefined);

/** More than 32 quotations or lists that open within each other. */
const TOO_DEEP = /^(?:[ \t]*(?:>|[-*+] |\d+[.)] )){33}/m;

const COMPONENTS: Components = {
  a: ({ href, children }) => <Link url={href}>{children}</Link>,
  // Fetching an image would tell its host that the log was read.
  img: ({ src, alt }) => (
    <Link url={src}>
      <TextWithSecrets text={alt || src || ""} />
    </Link>
  ),
  data: ({ value }) => <TextWithSecrets text={String(value)} />,
  pre: Pre,
  table: ({ children }) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls from the keyboard
    <div className="table-frame" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
  var: ({ title = "" }) => <Formula written={asWritten(title)} />,
};

/** Untrusted Markdown. HTML in it is shown as the text that it is. `text` may be the start of `whole`. */
export const Markdown = memo(({ text, whole }: { text: string; whole?: string }) => {
  const known = use(KnownSecrets);
  const secrets = holdsSecret(whole ?? text, known) ? known : null;
  const { placeholders, put } = useMemo(() => placeholdersFor(secrets), [secrets]);
  const plugins = placeholders ? [() => wrapTexts((it) => holdsSecret(it, placeholders))] : [];
  const source = (
    <p className="plain-text">
      <TextWithSecrets text={put(text)} />
    </p>
  );
  return (
    <div className="markdown">
      <KnownSecrets value={placeholders}>
        <Whole value={whole === undefined || whole === text ? undefined : put(whole)}>
          <ErrorBoundary fallback={source} resetKeys={[text]}>
            {TOO_DEEP.test(text) ? (
              source
            ) : (
              <ReactMarkdown
                remarkPlugins={PLUGINS}
                rehypePlugins={plugins}
                components={COMPONENTS}
              >
                {prepared(put(text))}
              </ReactMarkdown>
            )}
          </ErrorBoundary>
        </Whole>
      </KnownSecrets>
    </div>
  );
});

function Pre({ node }: ExtraProps) {
  const whole = use(Whole);
  const code = node?.children[0];
  if (code?.type !== "element") return null;
  const text = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
  const shown = text.replace(/\n$/, "");
  const language = /language-([^\s,]+)/.exec(String(code.properties.className))?.[1];
  const offset = node?.position?.start.offset;
  const wholeCode = () =>
    (whole && offset !== undefined && codeAt(prepared(whole), offset)) || shown;
  if (language === "mermaid") return <Diagram code={shown} wholeCode={wholeCode} />;
  if (language === "math") return <Formula written={shown} />;
  return <CodeBlock code={shown} language={language} wholeCode={wholeCode} />;
}

function Link({ url, children }: { url: string | undefined; children: ReactNode }) {
  const secrets = use(KnownSecrets);
  const title = secrets && url ? url.replace(secrets.pattern, "…") : url;
  if (!url || !/^(https?:\/\/|mailto:)/i.test(url)) return <span title={title}>{children}</span>;
  const open = (event: MouseEvent) => {
    event.preventDefault();
    event.stopPropagation();
    void call("open_link", { url: revealed(url, secrets) });
  };
  return (
    <a href={title} title={title} draggable={false} onClick={open}>
      {children}
    </a>
  );
}
