// Fills dist/ with the extension, its panel and the server's wheel.
import { spawnSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import process from "node:process";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
const common = { bundle: true, minify: true, outdir: "dist", logLevel: "warning" };
await build({
  ...common,
  entryPoints: ["src/extension.ts"],
  platform: "node",
  external: ["vscode"],
});
await build({
  ...common,
  entryPoints: ["webview/panel.ts", "webview/panel.css"],
  loader: { ".ttf": "dataurl" },
});
copyFileSync("../LICENSE", "dist/LICENSE");

const pip = ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", ".."];
const builders = [
  ["uv", ["build", "--quiet", "--wheel", "--no-create-gitignore", "--out-dir", "dist", ".."]],
  ["python3", pip],
  ["python", pip],
];
if (!builders.some(([name, args]) => spawnSync(name, args, { stdio: "inherit" }).status === 0)) {
  process.stderr.write("The server's wheel was not built. It needs uv, or Python 3.15 with pip.\n");
  process.exit(1);
}
