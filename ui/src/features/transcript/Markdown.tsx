import "./markdown.css";
import { type MouseEvent, memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { call } from "@/api/shell";
import { CodeBlock } from "./CodeBlock";

const PLUGINS = [remarkGfm];

const COMPONENTS: Components = {
  a: ({ href, children }) => <Link url={href}>{children}</Link>,
  // Fetching an image would tell its host that the log was read.
  img: ({ src, alt }) => <Link url={src}>{alt || src}</Link>,
  pre: ({ node }) => {
    const code = node?.children[0];
    if (code?.type !== "element") return null;
    const text = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
    const language = /language-([^\s,]+)/.exec(String(code.properties.className))?.[1];
    return <CodeBlock code={text.replace(/\n$/, "")} language={language} />;
  },
};

/** Untrusted Markdown. HTML in it is shown as the text that it is. */
export const Markdown = memo(({ text }: { text: string }) => (
  <div className="markdown">
    <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
      {text}
    </ReactMarkdown>
  </div>
));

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
