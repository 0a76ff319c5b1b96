import { create } from "zustand";
import { isFailure } from "@/api/shell";
import { explain } from "@/i18n/explain";

export interface Toast {
  id: number;
  message: string;
  hint?: string;
  /** The operation that it reports. */
  operation?: number;
  /** A failure stays until it is dismissed. */
  failed?: boolean;
  actions?: { label: string; run: () => void }[];
}

const MOST_TOASTS = 3;

export const useToasts = create<{ toasts: Toast[] }>(() => ({ toasts: [] }));

let lastId = 0;

export function showToast(toast: Omit<Toast, "id">) {
  useToasts.setState(({ toasts }) => {
    const others = toasts.filter(({ message }) => message !== toast.message);
    return { toasts: [...others, { ...toast, id: ++lastId }].slice(-MOST_TOASTS) };
  });
}

export function showFailure(error: unknown) {
  const { message, hint } = explain(error);
  showToast(isFailure(error, "cancelled") ? { message } : { message, hint, failed: true });
}

export function dismissToast(id: number) {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((toast) => toast.id !== id) }));
}

export function dismissToastOf(operation: number) {
  useToasts.setState(({ toasts }) => ({
    toasts: toasts.filter((toast) => toast.operation !== operation),
  }));
}

export function dismissAllToasts() {
  useToasts.setState({ toasts: [] });
}
