/** Sends a prompt, with the user's file, selection and its problems. */

import path from "node:path";
import * as vscode from "vscode";
import type { Mode } from "../protocol";
import { isRepeatedClick } from "../review/clicks";
import { isProposed, realUri } from "../review/diffs";
import { DOCUMENTS } from "../server/client";
import type { Server } from "../server/server";
import type { ModelSetup } from "../setup/model";

interface Request {
  prompt: string;
  mode?: Mode;
}

export class Asking {
  constructor(
    private readonly server: Server,
    private readonly setup: ModelSetup,
  ) {}

  register(): vscode.Disposable {
    // The server's code actions ask too.
    this.server.middleware.executeCommand = (command, args, next): unknown => {
      if (command === "ponder.ask") return this.dispatch(args[0] as Request);
      const isDecision = command === "ponder.accept" || command === "ponder.reject";
      return isDecision && isRepeatedClick(command) ? undefined : next(command, args);
    };
    return vscode.languages.registerCodeActionsProvider(
      DOCUMENTS,
      { provideCodeActions },
      { providedCodeActionKinds: [ASK] },
    );
  }

  send(prompt: string, mode?: Mode): Promise<boolean> {
    return this.dispatch({ prompt, mode, ...editorContext() });
  }

  private async dispatch(request: Request): Promise<boolean> {
    const result = (await this.setup.ensure()) && (await this.server.run("ask", request));
    if (result && result.queued) this.server.echo(request.prompt);
    return Boolean(result);
  }
}

const ASK = vscode.CodeActionKind.Refactor.append("ponder.ask");

/** The server offers fixed requests; only an editor can take one in the user's own words. */
function provideCodeActions(
  _: vscode.TextDocument,
  range: vscode.Range,
  context: vscode.CodeActionContext,
): vscode.CodeAction[] {
  if (range.isEmpty && context.diagnostics.length === 0) return [];
  return [
    {
      title: "Ask Ponder…",
      kind: ASK,
      command: { title: "Ask Ponder…", command: "ponder.ui.ask" },
    },
  ];
}

/** The editor that the user works in, also while the focus is in the output channel. */
function workingEditor(): vscode.TextEditor | undefined {
  return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (editor) =>
      editor && (isProposed(editor.document) || vscode.languages.match(DOCUMENTS, editor.document)),
  );
}

/** What goes with a prompt, such as `cart.py:4-9`. */
export function placeLabel(): string {
  const editor = workingEditor();
  if (!editor) return "";
  const { selection, document } = editor;
  const name = path.basename(document.uri.path);
  if (selection.isEmpty || isProposed(document)) return name;
  const [first, last] = [
    selection.start.line + 1,
    selection.end.line + Math.min(selection.end.character, 1),
  ];
  return first === last ? `${name}:${first}` : `${name}:${first}-${last}`;
}

function editorContext(): object {
  const editor = workingEditor();
  if (!editor) return {};
  const { document, selection } = editor;
  const uri = realUri(document.uri).toString();
  if (isProposed(document)) return { uri };
  const lines = document.lineAt(selection.start).range.union(document.lineAt(selection.end).range);
  const diagnostics = vscode.languages
    .getDiagnostics(document.uri)
    .filter(
      ({ range, severity }) =>
        severity !== vscode.DiagnosticSeverity.Hint && range.intersection(lines),
    )
    .map(({ range, severity, message, source }) => ({
      range: plain(range),
      severity: severity + 1,
      message,
      source,
    }));
  return { uri, range: plain(selection), diagnostics };
}

function plain({ start, end }: vscode.Range): object {
  const position = ({ line, character }: vscode.Position) => ({ line, character });
  return { start: position(start), end: position(end) };
}
