/** The proposal as the server last sent it. */

import * as vscode from "vscode";
import type { ChangedFile, Check, Hunk } from "../protocol";
import type { Server } from "../server/server";

export interface Change {
  file: ChangedFile;
  hunk: Hunk;
}

export class Proposal {
  files: ChangedFile[] = [];
  /** What awaits a decision, in the order of review. */
  changes: Change[] = [];
  check: Check | null = null;

  private byUri = new Map<string, ChangedFile>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  constructor(server: Server) {
    server.onEvent((event) => {
      if (event.type !== "proposal") return;
      this.files = event.files;
      this.check = event.check;
      this.changes = event.files.flatMap(changesOf);
      // Python and VS Code spell one URI differently.
      this.byUri = new Map(
        event.files.map((file) => [vscode.Uri.parse(file.uri).toString(), file]),
      );
      this.changed.fire();
    });
  }

  file(uri: vscode.Uri): ChangedFile | undefined {
    return this.byUri.get(uri.toString());
  }
}

export function changesOf(file: ChangedFile): Change[] {
  return file.hunks.filter((hunk) => hunk.state !== "sent").map((hunk) => ({ file, hunk }));
}

/** The lines of each open hunk, in the user's text or in the proposed one. */
export function spans(
  file: ChangedFile,
  document: vscode.TextDocument,
  proposed: boolean,
): Map<Hunk, vscode.Range> {
  const ranges = new Map<Hunk, vscode.Range>();
  let shift = 0;
  for (const hunk of file.hunks) {
    const applied = proposed && hunk.state !== "conflict" && hunk.kind !== "move";
    const length = applied ? hunk.new.length : hunk.end - hunk.start;
    const whole = hunk.kind === "create" || hunk.kind === "delete";
    const first = whole ? 0 : Math.min(hunk.start + shift, document.lineCount - 1);
    const last = whole
      ? document.lineCount - 1
      : Math.min(first + Math.max(length, 1), document.lineCount) - 1;
    if (hunk.state !== "sent")
      ranges.set(hunk, new vscode.Range(first, 0, last, document.lineAt(last).text.length));
    if (applied) shift += length - (hunk.end - hunk.start);
  }
  return ranges;
}

export function destination(file: ChangedFile): string {
  return vscode.workspace.asRelativePath(file.new_path ?? file.path);
}

export function describe({ file, hunk }: Change): string {
  switch (hunk.kind) {
    case "create":
      return "New file";
    case "delete":
      return "Delete the file";
    case "move":
      return `Move to ${destination(file)}`;
    case "edit":
      return (
        [...hunk.new, ...hunk.old]
          .find((line) => line.trim())
          ?.trim()
          .slice(0, 100) ?? "Blank lines"
      );
  }
}

export function size(hunks: Hunk[]): string {
  const total = (side: "old" | "new") => hunks.reduce((sum, hunk) => sum + hunk[side].length, 0);
  return [total("new") && `+${total("new")}`, total("old") && `−${total("old")}`]
    .filter(Boolean)
    .join(" ");
}
