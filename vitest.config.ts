import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["packages/*/{src,test,testkit}/**/*.test.ts", "test/**/*.test.ts", "deploy/**/*.test.ts"],
    exclude: ["**/node_modules/**"],
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
