/** Opens a `path:line` that the model wrote. */

import { existsSync } from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import { changesOf, type Proposal } from "../review/proposal";
import type { Walk } from "../review/walk";

export async function openPlace(
  name: string,
  line: number,
  proposal: Proposal,
  walk: Walk,
): Promise<void> {
  const candidates = (vscode.workspace.workspaceFolders ?? [])
    // With several folders, a path may start with its folder's name.
    .flatMap(({ uri }) => [path.resolve(uri.fsPath, name), path.resolve(uri.fsPath, "..", name)])
    .concat(
      vscode.workspace.textDocuments
        .map(({ uri }) => uri.fsPath)
        .filter((file) => path.basename(file) === name),
    )
    .map((file) => vscode.Uri.file(file));
  for (const uri of candidates) {
    const file = proposal.file(uri);
    const [creation] = file?.kind === "create" ? changesOf(file) : [];
    if (creation) return walk.showInDiff(creation);
    const isOpen = vscode.workspace.textDocuments.some(
      (document) => document.uri.fsPath === uri.fsPath,
    );
    if (isOpen || (vscode.workspace.getWorkspaceFolder(uri) && existsSync(uri.fsPath))) {
      const start = new vscode.Position(Math.max(line - 1, 0), 0);
      return vscode.commands.executeCommand("vscode.open", uri, {
        selection: new vscode.Range(start, start),
      });
    }
  }
  vscode.window.setStatusBarMessage(`${name} is not in the workspace`, 5000);
}
