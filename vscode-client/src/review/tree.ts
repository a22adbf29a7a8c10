/** The Changes view: the check's result, the pending files and their hunks. */

import path from "node:path";
import * as vscode from "vscode";
import type { ChangedFile, Check, Hunk } from "../protocol";
import { count } from "../wording";
import { type Change, changesOf, describe, destination, type Proposal, size } from "./proposal";

export type Row = { check: Check } | { file: ChangedFile; hunk?: Hunk };

const icon = (id: string, color?: string) =>
  new vscode.ThemeIcon(id, color ? new vscode.ThemeColor(color) : undefined);
const CHECKS = {
  running: { label: "Checking", icon: icon("loading~spin") },
  passed: { label: "Check passed", icon: icon("pass", "testing.iconPassed") },
  failed: { label: "Check failed", icon: icon("error", "testing.iconFailed") },
  stale: { label: "Check is out of date", icon: icon("history", "testing.iconQueued") },
};
const KINDS = { edit: "", create: "new", delete: "delete", move: "move" };

export function showChanges(proposal: Proposal): vscode.Disposable[] {
  const view = vscode.window.createTreeView<Row>("ponder.changes", {
    treeDataProvider: {
      onDidChangeTreeData: proposal.onChange,
      getChildren(row) {
        if (row) return "file" in row ? changesOf(row.file) : [];
        const { check, files } = proposal;
        return [...(check ? [{ check }] : []), ...files.map((file) => ({ file }))];
      },
      getTreeItem(row) {
        if ("check" in row) return checkItem(row.check);
        return row.hunk ? hunkItem({ file: row.file, hunk: row.hunk }) : fileItem(row.file);
      },
    },
  });
  const summarise = () => {
    const { changes, files } = proposal;
    view.badge = { value: changes.length, tooltip: count(changes.length, "pending change") };
    const paths = files.flatMap(({ uri }) => [
      vscode.Uri.parse(uri).fsPath,
      vscode.Uri.parse(uri).path,
    ]);
    void vscode.commands.executeCommand("setContext", "ponder.hasChanges", files.length > 0);
    void vscode.commands.executeCommand("setContext", "ponder.changedPaths", paths);
  };
  return [view, proposal.onChange(summarise)];
}

function checkItem({ command, state }: Check): vscode.TreeItem {
  const { label, icon } = CHECKS[state];
  const rerun = { title: "Run the Check", command: "ponder.ui.check" };
  return {
    id: "check",
    label,
    description: command,
    iconPath: icon,
    contextValue: "check",
    command: state === "running" ? undefined : rerun,
  };
}

function fileItem(file: ChangedFile): vscode.TreeItem {
  const name = vscode.workspace.asRelativePath(file.path);
  const folder = path.dirname(name);
  const conflicts = file.hunks.filter((hunk) => hunk.state === "conflict").length;
  const notes = [
    folder !== "." && folder,
    KINDS[file.kind],
    size(file.hunks),
    conflicts && count(conflicts, "conflict"),
  ];
  const { Collapsed, None } = vscode.TreeItemCollapsibleState;
  return {
    id: file.uri,
    label: path.basename(file.path),
    description: notes.filter(Boolean).join(" · "),
    tooltip: file.new_path ? `${name} → ${destination(file)}` : name,
    resourceUri: vscode.Uri.parse(file.uri),
    iconPath: vscode.ThemeIcon.File,
    contextValue: "file",
    collapsibleState: file.kind === "edit" || file.kind === "move" ? Collapsed : None,
    command: { title: "Show the Diff", command: "ponder.ui.diff", arguments: [{ file }] },
  };
}

function hunkItem(change: Change): vscode.TreeItem {
  const { file, hunk } = change;
  const isConflict = hunk.state === "conflict";
  return {
    id: `${file.uri} ${hunk.id}`,
    label: describe(change),
    description:
      hunk.kind === "edit" && `line ${hunk.start + 1} · ${isConflict ? "conflict" : size([hunk])}`,
    iconPath: isConflict ? icon("warning", "list.warningForeground") : icon("diff"),
    contextValue: hunk.state,
    command: { title: "Show the Diff", command: "ponder.ui.diff", arguments: [change] },
  };
}
