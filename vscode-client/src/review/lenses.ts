/** Adds a way into the diff to the server's Accept and Reject lenses. */

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { type Proposal, spans } from "./proposal";

export function withDiffLenses(proposal: Proposal): Middleware["provideCodeLenses"] {
  return async (document, token, next) => {
    const lenses = (await next(document, token)) ?? [];
    const file = proposal.file(document.uri);
    for (const [hunk, range] of file ? spans(file, document, false) : []) {
      const command = { title: "Diff", command: "ponder.ui.diff", arguments: [{ file, hunk }] };
      // Lenses on one line are ordered by column, so this one comes last.
      if (hunk.kind === "edit")
        lenses.push(new vscode.CodeLens(endOfLine(document, range.start.line), command));
    }
    return lenses;
  };
}

function endOfLine(document: vscode.TextDocument, line: number): vscode.Range {
  const { end } = document.lineAt(line).range;
  return new vscode.Range(end, end);
}
