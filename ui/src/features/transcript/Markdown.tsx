import "./markdown.css";
import { createContext, type MouseEvent, memo, type ReactNode, use } from "react";
import ReactMarkdown, { type Components, type ExtraProps } from "react-markdown";
import { call } from "@/api/shell";
import { CodeBlock } from "./CodeBlock";
import { codeAt, PLUGINS } from "./markdownSyntax";

/** All of the Markdown, while only its start is shown. */
const Whole = createContext<string | undefined>(undefined);

const COMPONENTS: Components = {
  a: ({ href, children }) => <Link url={href}>{children}</Link>,
  // Fetching an image would tell its host that the log was read.
  img: ({ src, alt }) => <Link url={src}>{alt || src}</Link>,
  pre: Pre,
};

/** Untrusted Markdown. HTML in it is shown as the text that it is. `text` may be the start of `whole`. */
export const Markdown = memo(({ text, whole }: { text: string; whole?: string }) => (
  <div className="markdown">
    <Whole value={whole === text ? undefined : whole}>
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </Whole>
  </div>
));

function Pre({ node }: ExtraProps) {
  const whole = use(Whole);
  const code = node?.children[0];
  if (code?.type !== "element") return null;
  const text = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
  const shown = text.replace(/\n$/, "");
  const language = /language-([^\s,]+)/.exec(String(code.properties.className))?.[1];
  const offset = node?.position?.start.offset;
  const wholeCode = () => (whole && offset !== undefined && codeAt(whole, offset)) || shown;
  return <CodeBlock code={shown} language={language} wholeCode={wholeCode} />;
}

function Link({ url, children }: { url: string | undefined; children: ReactNode }) {
  if (!url || !/^(https?:\/\/|mailto:)/i.test(url)) return <span title={url}>{children}</span>;
  const open = (event: MouseEvent) => {
    event.preventDefault();
    event.stopPropagation();
    void call("open_link", { url });
  };
  return (
    <a href={url} title={url} draggable={false} onClick={open}>
      {children}
    </a>
  );
}
