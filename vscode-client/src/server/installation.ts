/** Where the server is: at the setting, on PATH, or installed from the bundled wheel. */

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { installerEnvironment, isExecutable, onPath, WINDOWS } from "./programs";
import { userValue } from "./settings";

const PYTHONS = ["python3", "python", "py", "python3.15"];
const IS_RECENT = "import sys; assert sys.version_info >= (3, 15)";

export class Installation {
  /** Programs run here, as the workspace could steer them (`.python-version`, `uv.toml`). */
  readonly folder: string;
  private readonly environment: string;
  private readonly stamp: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.OutputChannel,
  ) {
    this.folder = context.globalStorageUri.fsPath;
    this.environment = path.join(this.folder, "server");
    this.stamp = path.join(this.environment, "wheel.sha256");
    mkdirSync(this.folder, { recursive: true });
  }

  /** The server to start. Our own counts only if it came from this release's wheel. */
  find(): string | undefined {
    const setting = userValue("serverPath");
    if (typeof setting === "string") {
      const file = setting.trim().replace(/^~(?=[/\\])/, homedir);
      const found = path.isAbsolute(file) ? file : onPath(file)[0];
      if (found && isExecutable(found)) return found;
      throw new Error(
        `"${setting}" is not a program. Set ponder.serverPath to an absolute path, or clear it.`,
      );
    }
    return onPath("ponder-lsp")[0] ?? (this.isCurrent() ? this.program("ponder-lsp") : undefined);
  }

  get exists(): boolean {
    return existsSync(this.stamp);
  }

  get isInUse(): boolean {
    return this.find() === this.program("ponder-lsp");
  }

  /** Only ever from the wheel: under this name, a package index could hold anything. */
  async install(extra: "" | "[local]", signal: AbortSignal): Promise<void> {
    const python = this.program("python");
    const [uv] = onPath("uv");
    // An environment keeps the Python that it was made with, so one that is too old is made anew.
    const usable = uv ? IS_RECENT : `${IS_RECENT}; import pip`;
    const keep = this.exists && (await this.passes(python, usable, signal));
    if (!keep) await this.create(uv, signal);
    const install = (...args: string[]) =>
      uv
        ? this.run(uv, ["pip", "install", "--python", python, ...args], signal)
        : this.run(python, ["-I", "-m", "pip", "install", ...args], signal);
    await install(this.wheel() + extra);
    // pip leaves a package alone whose version is unchanged, though the wheel is another.
    if (this.exists) await install("--force-reinstall", "--no-deps", this.wheel());
    writeFileSync(this.stamp, this.digest());
  }

  private async create(uv: string | undefined, signal: AbortSignal): Promise<void> {
    const venv = ["venv", "--clear", this.environment];
    if (uv) await this.run(uv, [...venv, "--no-project", "--python", ">=3.15"], signal);
    else await this.run(await this.python(signal), ["-I", "-m", ...venv], signal);
  }

  private isCurrent(): boolean {
    const works = this.exists && isExecutable(this.program("python"));
    return works && readFileSync(this.stamp, "utf8") === this.digest();
  }

  private async python(signal: AbortSignal): Promise<string> {
    for (const python of PYTHONS.flatMap(onPath)) {
      if (await this.passes(python, `${IS_RECENT}; import ensurepip`, signal)) return python;
    }
    throw new Error(
      "PATH has neither uv nor Python 3.15 or later with venv. Install one of them, and restart VS Code.",
    );
  }

  private async passes(python: string, code: string, signal: AbortSignal): Promise<boolean> {
    try {
      await this.run(python, ["-I", "-c", code], signal);
      return true;
    } catch {
      signal.throwIfAborted();
      return false;
    }
  }

  private async run(program: string, args: string[], signal: AbortSignal): Promise<void> {
    this.log.appendLine(`$ ${[program, ...args].join(" ")}`);
    const running = promisify(execFile)(program, args, {
      cwd: this.folder,
      env: installerEnvironment(),
      signal,
      maxBuffer: Infinity,
    });
    for (const stream of [running.child.stdout, running.child.stderr]) {
      stream?.on("data", (text: string) => this.log.append(text));
    }
    await running.catch(() => {
      throw new Error(`${path.basename(program)} failed. The log has its output.`);
    });
  }

  private program(name: string): string {
    return path.join(this.environment, WINDOWS ? `Scripts/${name}.exe` : `bin/${name}`);
  }

  private wheel(): string {
    const folder = this.context.asAbsolutePath("dist");
    const name = readdirSync(folder).find((file) => file.endsWith(".whl"));
    if (!name) throw new Error("This build has no wheel. Make it with `npm run package`.");
    return path.join(folder, name);
  }

  private digest(): string {
    return createHash("sha256").update(readFileSync(this.wheel())).digest("hex");
  }
}
