import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [react()],
  resolve: { tsconfigPaths: true },
  build: {
    // The content security policy allows `data:` addresses only for images.
    assetsInlineLimit: 0,
    // The bundle is read from the app's own binary, not from a network.
    chunkSizeWarningLimit: 2048,
  },
  test: { setupFiles: "src/testing/setup.ts" },
});
