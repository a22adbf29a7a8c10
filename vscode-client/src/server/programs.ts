/** Finds programs. A cloned repository must never get to supply one. */

import { accessSync, constants, existsSync, realpathSync } from "node:fs";
import path from "node:path";
import * as vscode from "vscode";

export const WINDOWS = process.platform === "win32";

/** Each program of that name on PATH, but for those in the workspace. */
export function onPath(name: string): string[] {
  return safeFolders()
    .map((folder) => path.join(folder, WINDOWS ? `${name}.exe` : name))
    .filter((file) => isExecutable(file) && !inWorkspace(file));
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The server's environment: ours, with VS Code's own ripgrep as the last resort on PATH. */
export function serverEnvironment(): NodeJS.ProcessEnv {
  const packages = ["ripgrep/bin", `ripgrep-universal/bin/${process.platform}-${process.arch}`];
  const ripgrep = ["node_modules.asar.unpacked", "node_modules"]
    .flatMap((modules) =>
      packages.map((bin) => path.join(vscode.env.appRoot, modules, "@vscode", bin)),
    )
    .find((folder) => existsSync(folder));
  return withPath([process.env.PATH, ripgrep]);
}

/** uv searches for a Python by itself, and runs each one that it finds. */
export function installerEnvironment(): NodeJS.ProcessEnv {
  return { ...withPath(safeFolders()), VIRTUAL_ENV: undefined, CONDA_PREFIX: undefined };
}

function withPath(folders: (string | undefined)[]): NodeJS.ProcessEnv {
  // Windows spells it "Path", and a second spelling would hide the first.
  const name = Object.keys(process.env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  return { ...process.env, [name]: folders.filter(Boolean).join(path.delimiter) };
}

function safeFolders(): string[] {
  return (process.env.PATH ?? "")
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder) && existsSync(folder) && !inWorkspace(folder));
}

function inWorkspace(place: string): boolean {
  const roots = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  return roots.some(
    (root) => existsSync(root) && contains(realpathSync(root), realpathSync(place)),
  );
}

function contains(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}
