import { t } from "i18next";
import { i18n } from ".";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const SIZE_UNITS = ["B", "KB", "MB", "GB", "TB"];

export function formatBytes(bytes: number): string {
  let [amount, unit] = [bytes, 0];
  while (amount >= 999.5 && unit < SIZE_UNITS.length - 1)
    [amount, unit] = [amount / 1000, unit + 1];
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${SIZE_UNITS[unit]}`;
}

export function formatCompact(count: number): string {
  return count.toLocaleString(i18n.language, { notation: "compact" });
}

export function formatAge(time: number, now: number): string {
  const elapsed = now - time;
  if (Math.abs(elapsed) < MINUTE) return t("age.now");
  if (elapsed > 0) {
    const today = new Date(now);
    const yesterday = new Date(today.getFullYear(), today.getMonth(), today.getDate() - 1);
    if (elapsed < HOUR) return t("age.minutes", { count: Math.floor(elapsed / MINUTE) });
    if (time >= today.setHours(0, 0, 0, 0)) {
      return t("age.hours", { count: Math.floor(elapsed / HOUR) });
    }
    if (time >= yesterday.getTime()) return t("age.yesterday");
  }
  const sameYear = new Date(time).getFullYear() === new Date(now).getFullYear();
  return formatDate(time, {
    year: sameYear ? undefined : "numeric",
    month: "short",
    day: "numeric",
  });
}

export function formatMoment(time: number): string {
  return formatDate(time, { dateStyle: "medium", timeStyle: "short" });
}

/** The time of day, with the date unless that is today. */
export function formatClock(time: number, now: number): string {
  const isToday = new Date(time).toDateString() === new Date(now).toDateString();
  return isToday ? formatDate(time, { timeStyle: "short" }) : formatMoment(time);
}

/** Of a day with no time zone, given as its start in UTC. */
export function formatDay(time: number): string {
  return formatDate(time, { dateStyle: "medium", timeZone: "UTC" });
}

export function formatList(items: string[]): string {
  return new Intl.ListFormat(i18n.language).format(items);
}

/** A list of any length in a few words. */
export function formatSome(items: string[]): string {
  const most = 3;
  if (items.length <= most) return formatList(items);
  const first = new Intl.ListFormat(i18n.language, { style: "narrow" }).format(
    items.slice(0, most),
  );
  return `${first} ${t("count.more", { count: items.length - most })}`;
}

/** Joins the facts that are there, as in "9 turns · 412 KB". */
export function facts(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function titleOf(session: { title: string | null; maskedTitle?: string | null }): string {
  return session.maskedTitle ?? session.title ?? t("common.untitled");
}

/** One session by its title, and several by their number. */
export function nameSessions(sessions: { title: string | null }[]): string {
  return nameSelection({ count: sessions.length, title: sessions[0]?.title ?? null });
}

export function nameSelection({ count, title }: { count: number; title: string | null }): string {
  const text = count === 1 && title;
  return text ? t("common.quoted", { text }) : t("count.sessions", { count });
}

/** A formatter is slow to make, and the list needs one for every row that scrolls by. */
const dateFormats = new Map<string, Intl.DateTimeFormat>();

function formatDate(time: number, options: Intl.DateTimeFormatOptions): string {
  if (Number.isNaN(new Date(time).getTime())) return "—";
  const key = JSON.stringify([i18n.language, options]);
  const format = dateFormats.get(key) ?? new Intl.DateTimeFormat(i18n.language, options);
  dateFormats.set(key, format);
  return format.format(time);
}
