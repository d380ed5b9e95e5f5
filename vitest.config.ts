import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // The scenarios need real engines, which `npm run test:engines` installs.
    include: [process.env.ENGINES ? "test/engines/*.scenarios.ts" : "test/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    setupFiles: "test/support/setup.ts",
    testTimeout: 60_000,
  },
});
