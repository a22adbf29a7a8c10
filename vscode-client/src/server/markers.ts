/** Keeps cursors and breakpoints on their lines while a document is reloaded. */

import * as vscode from "vscode";
import type { TextEdit } from "vscode-languageclient/node";

/**
 * Returns the function to call after the reload. A reload replaces everything from the first
 * changed line to the last, and moves the markers in that range to its end.
 */
export function captureMarkers(document: vscode.TextDocument, edits: TextEdit[]): () => void {
  const isDisplaced = ({ line }: vscode.Position) =>
    edits.some(({ range }) => range.start.line <= line) &&
    edits.some(({ range }) => range.end.line >= line);
  const mapPosition = (position: vscode.Position) =>
    position.with(position.line + edits.reduce((sum, edit) => sum + getShift(position, edit), 0));

  const editors = vscode.window.visibleTextEditors
    .filter((editor) => editor.document === document)
    .map((editor) => ({ editor, selections: editor.selections }))
    .filter(({ selections }) => selections.some((s) => isDisplaced(s.start) || isDisplaced(s.end)));
  const breakpoints = vscode.debug.breakpoints
    .filter((breakpoint) => breakpoint instanceof vscode.SourceBreakpoint)
    .filter(({ location }) => location.uri.toString() === document.uri.toString())
    .map((breakpoint) => ({ breakpoint, start: breakpoint.location.range.start }))
    .filter(({ start }) => isDisplaced(start));

  return () => {
    for (const { editor, selections } of editors) {
      editor.selections = selections.map(
        ({ anchor, active }) => new vscode.Selection(mapPosition(anchor), mapPosition(active)),
      );
    }
    if (breakpoints.length === 0) return;
    vscode.debug.removeBreakpoints(breakpoints.map(({ breakpoint }) => breakpoint));
    vscode.debug.addBreakpoints(
      breakpoints.map(({ breakpoint: { enabled, condition, hitCondition, logMessage }, start }) => {
        const location = new vscode.Location(document.uri, mapPosition(start));
        return new vscode.SourceBreakpoint(location, enabled, condition, hitCondition, logMessage);
      }),
    );
  };
}

/** The number of lines by which `edit` moves `position`. Inside the edit, it stays inside. */
function getShift(position: vscode.Position, { range, newText }: TextEdit): number {
  const newEndLine = range.start.line + newText.split("\n").length - 1;
  const end = new vscode.Position(range.end.line, range.end.character);
  return position.isBefore(end) ? Math.min(newEndLine - position.line, 0) : newEndLine - end.line;
}
