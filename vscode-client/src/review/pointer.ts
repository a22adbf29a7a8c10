/** In a diff, where VS Code hides lenses, points out the change that Accept and Reject mean. */

import * as vscode from "vscode";
import { isProposed } from "./diffs";
import { describe, type Proposal, spans } from "./proposal";
import type { Walk } from "./walk";

export function drawPointer(proposal: Proposal, walk: Walk): vscode.Disposable[] {
  const bar = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderStyle: "solid",
    borderWidth: "0 0 0 2px",
    borderColor: new vscode.ThemeColor("focusBorder"),
  });
  const label = vscode.window.createTextEditorDecorationType({
    after: {
      margin: "0 0 0 2em",
      fontStyle: "italic",
      color: new vscode.ThemeColor("editorCodeLens.foreground"),
    },
  });
  const draw = () => {
    const { editor } = walk;
    for (const other of vscode.window.visibleTextEditors) {
      if (other === editor || !isProposed(other.document)) continue;
      other.setDecorations(bar, []);
      other.setDecorations(label, []);
    }
    if (!editor || !isProposed(editor.document)) return;
    const change = walk.current;
    const range = change && spans(change.file, editor.document, true).get(change.hunk);
    editor.setDecorations(bar, range ? [range] : []);
    if (!range) {
      editor.setDecorations(label, []);
      return;
    }
    const { hunk } = change;
    const note =
      hunk.state === "conflict"
        ? "Conflicts with your edit"
        : hunk.kind !== "edit" && describe(change);
    const contentText = [`${walk.indexOf(hunk) + 1} of ${proposal.changes.length}`, note]
      .filter(Boolean)
      .join(" · ");
    const { end } = editor.document.lineAt(range.start.line).range;
    editor.setDecorations(label, [
      { range: new vscode.Range(end, end), renderOptions: { after: { contentText } } },
    ]);
  };
  return [
    bar,
    label,
    proposal.onChange(draw),
    vscode.window.onDidChangeActiveTextEditor(draw),
    vscode.window.tabGroups.onDidChangeTabs(draw),
    vscode.window.tabGroups.onDidChangeTabGroups(draw),
    vscode.window.onDidChangeTextEditorSelection(draw),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (isProposed(document)) draw();
    }),
  ];
}
