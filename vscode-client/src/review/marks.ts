/** Draws the hunks in the user's own text: what would go is struck out, what would come is green. */

import * as vscode from "vscode";
import type { Hunk } from "../protocol";
import { count } from "../wording";
import { type Proposal, spans } from "./proposal";

type Look = "changed" | "conflict" | "above" | "below" | "removed" | "added" | "more";
type Mark = [Look, vscode.DecorationOptions];

const WIDEST = 100;
const color = (id: string) => new vscode.ThemeColor(id);

/** Whether the marks show all of it. An extension cannot open up space between lines. */
export function fitsInline({ kind, old, new: lines }: Hunk): boolean {
  const fits = (line: string, index: number) => {
    const before = old[index];
    return before !== undefined && before.length + difference(before, line).added.length <= WIDEST;
  };
  return kind === "edit" && lines.every(fits);
}

export function drawMarks(proposal: Proposal): vscode.Disposable[] {
  const types = decorationTypes();
  const draw = () => {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const file = proposal.file(document.uri);
      // The left side of a diff has no column, and the diff's own colours.
      const hunks = file && editor.viewColumn ? [...spans(file, document, false)] : [];
      const all = hunks.flatMap(([hunk, range]) => marks(hunk, range, document));
      for (const [look, type] of Object.entries(types)) {
        editor.setDecorations(
          type,
          all.filter((mark) => mark[0] === look).map((mark) => mark[1]),
        );
      }
    }
  };
  return [
    ...Object.values(types),
    proposal.onChange(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
  ];
}

function marks(hunk: Hunk, range: vscode.Range, document: vscode.TextDocument): Mark[] {
  if (hunk.state === "conflict") return [["conflict", { range }]];
  if (hunk.kind !== "edit")
    return hunk.kind === "delete"
      ? [
          ["changed", { range }],
          ["removed", { range }],
        ]
      : [];
  const end = document.lineAt(range.end).range.end;
  const more = (text: string): Mark => ["more", after(end, text)];
  if (hunk.old.length === 0) {
    const first = hunk.new.find((line) => line.trim()) ?? "";
    const note = more(`+ ${count(hunk.new.length, "line")}: ${first.trim()}`);
    return [[hunk.start > range.start.line ? "below" : "above", { range }], note];
  }
  const lines = hunk.old.flatMap((old, index): Mark[] => {
    const line = range.start.line + index;
    const { from, to, added } = difference(old, hunk.new[index] ?? "");
    const removed = new vscode.Range(line, from, line, to);
    return [
      ["removed", { range: removed }],
      ["added", after(removed.end, added)],
    ];
  });
  const hidden = hunk.new.length - hunk.old.length;
  return [
    ["changed", { range }],
    ...lines,
    ...(hidden > 0 ? [more(`+ ${count(hidden, "more line")}`)] : []),
  ];
}

/** The one stretch of whole words in which two lines differ. */
function difference(old: string, line: string): { from: number; to: number; added: string } {
  const words = (text: string) => text.match(/[\p{L}\p{N}_]+|[^]/gu) ?? [];
  const [gone, come] = [words(old), words(line)];
  let same = 0;
  while (same < gone.length && gone[same] === come[same]) same++;
  while (Math.min(gone.length, come.length) > same && gone.at(-1) === come.at(-1)) {
    gone.pop();
    come.pop();
  }
  return {
    from: gone.slice(0, same).join("").length,
    to: gone.join("").length,
    added: come.slice(same).join(""),
  };
}

function after(position: vscode.Position, text: string): vscode.DecorationOptions {
  // Ordinary spaces would collapse, and hide a change of indentation.
  const contentText = text
    .slice(0, 4 * WIDEST)
    .replaceAll("\t", "    ")
    .replaceAll(" ", "\u00a0");
  return { range: new vscode.Range(position, position), renderOptions: { after: { contentText } } };
}

function decorationTypes(): Record<Look, vscode.TextEditorDecorationType> {
  const type = vscode.window.createTextEditorDecorationType;
  const lines = (borderWidth: string, tint: string, options: vscode.DecorationRenderOptions = {}) =>
    type({
      isWholeLine: true,
      borderWidth,
      borderStyle: "solid",
      borderColor: color(tint),
      overviewRulerColor: color(tint),
      overviewRulerLane: vscode.OverviewRulerLane.Left,
      ...options,
    });
  const green = {
    color: color("editor.foreground"),
    backgroundColor: color("diffEditor.insertedTextBackground"),
  };
  return {
    changed: lines("0", "editorGutter.modifiedBackground", {
      backgroundColor: color("editor.rangeHighlightBackground"),
    }),
    conflict: lines("0", "editorWarning.foreground", {
      backgroundColor: color("inputValidation.warningBackground"),
    }),
    above: lines("2px 0 0 0", "editorGutter.addedBackground"),
    below: lines("0 0 2px 0", "editorGutter.addedBackground"),
    removed: type({
      backgroundColor: color("diffEditor.removedTextBackground"),
      textDecoration: "line-through",
    }),
    added: type({ after: green }),
    more: type({ after: { ...green, margin: "0 0 0 2em", fontStyle: "italic" } }),
  };
}
