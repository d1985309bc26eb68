import license from "rollup-plugin-license";
import { defineConfig } from "tsdown";

const library = { index: "packages/node/src/index.ts", client: "packages/node/src/client/index.ts" };

// Everything is bundled but the root's `dependencies`, zod and pino: users hand Herdcall their own schemas and
// loggers, so those types must be theirs.
const shared = {
  platform: "node",
  fixedExtension: false,
  deps: { onlyBundle: false },
  report: false,
  logLevel: "warn",
  checks: { pluginTimings: false },
} as const;

export default defineConfig([
  {
    ...shared,
    entry: { herdcall: "scripts/launcher/herdcall.js", ...library },
    target: "node22.19",
    dts: false,
    outputOptions: { chunkFileNames: "chunks/[name]-[hash].js" },
    plugins: [license({ thirdParty: { output: "dist/THIRD_PARTY_LICENSES.txt" } })],
  },
  { ...shared, entry: library, dts: { dtsOnly: true } },
]);
