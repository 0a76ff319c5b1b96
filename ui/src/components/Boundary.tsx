import type { ReactNode } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { Failed } from "./States";

/** Keeps a fault in one pane from blanking the window. */
export function Boundary({ children }: { children: ReactNode }) {
  return (
    <ErrorBoundary
      fallbackRender={({ error, resetErrorBoundary }) => (
        <Failed error={error} retry={resetErrorBoundary} />
      )}
    >
      {children}
    </ErrorBoundary>
  );
}
