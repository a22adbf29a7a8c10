/** Going through the changes one by one, in a file or in its diff. */

import * as vscode from "vscode";
import type { ChangedFile, Hunk } from "../protocol";
import { type Diffs, isProposed, PROPOSED, realUri } from "./diffs";
import { fitsInline } from "./marks";
import { type Change, type Proposal, spans } from "./proposal";

export class Walk {
  /** Tells apart two hunks on one line, such as a file's move and its first edit. */
  private lastShown?: string;

  constructor(
    private readonly proposal: Proposal,
    private readonly diffs: Diffs,
  ) {}

  /** Moves the diff's cursor to a change that the user selects on its left side. */
  register(): vscode.Disposable {
    return vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) => {
      const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
      const { editor, file } = this;
      if (!editor || !file || editor === textEditor || (kind !== Keyboard && kind !== Mouse))
        return;
      if (!isProposed(editor.document) || this.proposal.file(textEditor.document.uri) !== file)
        return;
      const [hunk] =
        [...spans(file, textEditor.document, false)].find(([, range]) =>
          range.contains(textEditor.selection.active),
        ) ?? [];
      if (!hunk) return;
      const { start } = this.startOf({ file, hunk }, editor.document);
      editor.selection = new vscode.Selection(start, start);
    });
  }

  /** The editor whose cursor selects a change: in a diff the right side, whichever has the focus. */
  get editor(): vscode.TextEditor | undefined {
    const { activeTextEditor, visibleTextEditors, tabGroups } = vscode.window;
    const input = tabGroups.activeTabGroup.activeTab?.input;
    if (!(input instanceof vscode.TabInputTextDiff) || input.modified.scheme !== PROPOSED)
      return activeTextEditor;
    return [activeTextEditor, ...visibleTextEditors].find(
      (editor) => editor?.document.uri.toString() === input.modified.toString(),
    );
  }

  get file(): ChangedFile | undefined {
    const { editor } = this;
    return editor && this.proposal.file(realUri(editor.document.uri));
  }

  /** The change under the cursor. */
  get current(): Change | undefined {
    const { file } = this;
    const hunks = this.around().filter(({ side }) => side === 0);
    const hunk = (hunks.find(({ hunk }) => hunk.id === this.lastShown) ?? hunks[0])?.hunk;
    return file && hunk && { file, hunk };
  }

  indexOf(hunk: Hunk | undefined): number {
    return this.proposal.changes.findIndex((change) => change.hunk.id === hunk?.id);
  }

  async step(direction: 1 | -1): Promise<void> {
    const around = this.around();
    if (direction < 0) around.reverse();
    const ahead = this.current ? undefined : around.find(({ side }) => side === direction);
    const from = this.indexOf(this.current?.hunk ?? around.at(-1)?.hunk);
    if (ahead) await this.showAt(this.indexOf(ahead.hunk));
    else await this.showAt(from < 0 ? Math.min(direction, 0) : from + direction);
  }

  /** Counts round, so that the end leads to what was skipped. */
  async showAt(index: number): Promise<void> {
    const { changes } = this.proposal;
    const change = changes.at(index % changes.length);
    if (!change) return;
    const { editor } = this;
    // Nobody should be led to accept lines that they cannot see.
    const isPlain = editor && !isProposed(editor.document) && fitsInline(change.hunk);
    await (isPlain ? this.showInFile(change) : this.showInDiff(change));
  }

  async showInDiff({ file, hunk }: Change, preserveFocus = false): Promise<void> {
    const selection = this.startOf({ file, hunk }, await this.diffs.document(file));
    await this.diffs.show(file, { selection, preserveFocus, preview: true });
  }

  private async showInFile(change: Change): Promise<void> {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(change.file.uri));
    await vscode.window.showTextDocument(document, {
      selection: this.startOf(change, document),
      preview: true,
    });
  }

  private startOf({ file, hunk }: Change, document: vscode.TextDocument): vscode.Range {
    this.lastShown = hunk.id;
    const start =
      spans(file, document, isProposed(document)).get(hunk)?.start ?? new vscode.Position(0, 0);
    return new vscode.Range(start, start);
  }

  /** The active file's hunks, each before (-1), under (0) or after (1) the cursor. */
  private around(): { hunk: Hunk; side: number }[] {
    const { editor, file } = this;
    if (!file || !editor) return [];
    const { line } = editor.selection.active;
    return [...spans(file, editor.document, isProposed(editor.document))].map(
      ([hunk, { start, end }]) => ({
        hunk,
        side: line < start.line ? 1 : line > end.line ? -1 : 0,
      }),
    );
  }
}
