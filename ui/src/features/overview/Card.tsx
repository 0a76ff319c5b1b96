import type { ReactNode } from "react";

export function Card(props: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="overview-card" aria-label={props.title}>
      <header>
        <h3>{props.title}</h3>
        <small>{props.aside}</small>
      </header>
      {props.children}
    </section>
  );
}

/** `children` stand at its end. */
export function CardRow(props: { title: string; hint?: string; children: ReactNode }) {
  return (
    <div className="record">
      <div>
        <span className="clip">{props.title}</span>
        <small>{props.hint}</small>
      </div>
      {props.children}
    </div>
  );
}
