import "./styles/index.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/queries";
import { onShellEvent } from "./api/shell";
import { App } from "./app/App";
import { handleShellEvent, showWaitingPlace } from "./app/events";
import { showFailure } from "./components/toasts";

// A click handler that fails needs no code of its own to say so.
window.addEventListener("unhandledrejection", ({ reason }) => showFailure(reason));

// The web view's own menu offers Back and Reload. It is of use only on text.
window.addEventListener("contextmenu", (event) => {
  const onText = event.target instanceof HTMLInputElement || getSelection()?.type === "Range";
  if (!onText) event.preventDefault();
});

// Listening starts before the home opens, so that no change is missed.
await onShellEvent(handleShellEvent);
void showWaitingPlace();

createRoot(document.getElementById("root") ?? document.body).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
