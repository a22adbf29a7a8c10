/**
 * Applies the server's edits, and saves them without running save actions.
 *
 * Every save that an extension can request for a URI runs formatters, code actions and whitespace
 * trimming; "Save without Formatting" only acts on the active tab. So an edit to a clean document
 * is written to the file, and the document is reloaded. It never becomes dirty and needs no save.
 */

import { closeSync, ftruncateSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import {
  DidSaveTextDocumentNotification,
  type LanguageClient,
  LSPErrorCodes,
  ResponseError,
  TextDocumentEdit,
  type TextEdit,
  type WorkspaceMiddleware,
} from "vscode-languageclient/node";
import { captureMarkers } from "./markers";

const LINE_ENDING = /\r\n|\r|\n/g;
const WATCHER_TIMEOUT_MS = 1000;
/** Names that VS Code resolves to the same encoding. It treats an unknown name as UTF-8. */
const ENCODING_ALIASES: Record<string, string> = { utf8: "reload", utf8bom: "utf8" };

export class EditApplier {
  /** By URI, why an edit to a clean document was left unsaved. */
  private readonly saveErrors = new Map<string, string>();

  readonly applyEdit: NonNullable<WorkspaceMiddleware["handleApplyEdit"]> = async (
    params,
    next,
  ) => {
    const applyToBuffer = () => next(params, new vscode.CancellationTokenSource().token);
    const [change, ...otherChanges] = params.edit.documentChanges ?? [];
    if (!TextDocumentEdit.is(change) || otherChanges.length > 0) return applyToBuffer();
    const uri = vscode.Uri.parse(change.textDocument.uri);
    const loadedDocument = findDocument(uri);
    if (uri.scheme !== "file" || loadedDocument?.isDirty) return applyToBuffer();
    const { version } = change.textDocument;
    if (loadedDocument && version !== null && version !== loadedDocument.version)
      return { applied: false };
    try {
      const document = loadedDocument ?? (await vscode.workspace.openTextDocument(uri));
      return { applied: await applyToFile(document, change.edits as TextEdit[]) };
    } catch (error) {
      const name = vscode.workspace.asRelativePath(uri);
      this.saveErrors.set(uri.toString(), `${name} was not saved: ${(error as Error).message}`);
      return applyToBuffer();
    }
  };

  /** Serves `ponder/save`. A dirty document has the user's changes, or could not be written. */
  async confirmSaves(client: LanguageClient, uris: string[]): Promise<void> {
    const errors = [];
    for (const uri of uris.map((text) => vscode.Uri.parse(text))) {
      const error = this.saveErrors.get(uri.toString());
      this.saveErrors.delete(uri.toString());
      if (!findDocument(uri)?.isDirty) {
        const textDocument = { uri: client.code2ProtocolConverter.asUri(uri) };
        await client.sendNotification(DidSaveTextDocumentNotification.type, { textDocument });
      } else if (error) errors.push(error);
    }
    if (errors.length > 0) throw new ResponseError(LSPErrorCodes.RequestFailed, errors.join("; "));
  }
}

export function findDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  const key = uri.toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === key);
}

/** Returns false if the document changed meanwhile. Then, as after an error, the file is intact. */
async function applyToFile(document: vscode.TextDocument, edits: TextEdit[]): Promise<boolean> {
  const { encoding, version } = document;
  const path = document.uri.fsPath;
  const oldBytes = readFileSync(path);
  const oldText = await vscode.workspace.decode(oldBytes, { encoding });
  if (!isSameText(oldText, document.getText())) throw new Error("the file has changed on disk");
  const newText = patchText(oldText, edits, document.eol === vscode.EndOfLine.LF ? "\n" : "\r\n");
  const [reencodedBytes, newBytes] = await Promise.all([
    vscode.workspace.encode(oldText, { encoding }),
    vscode.workspace.encode(newText, { encoding }),
  ]);
  if (
    !oldBytes.equals(reencodedBytes) ||
    (await vscode.workspace.decode(newBytes, { encoding })) !== newText
  )
    throw new Error(`the encoding ${encoding} cannot represent its text`);

  if (document.version !== version || !oldBytes.equals(readFileSync(path))) return false;
  const restoreMarkers = captureMarkers(document, edits);
  replaceContent(path, oldBytes, newBytes);
  if (await reloadDocument(document, newText, restoreMarkers)) return true;
  replaceContent(path, newBytes, oldBytes);
  return false;
}

/** Patches the file's text rather than the document's, in which line endings are normalized. */
function patchText(text: string, edits: TextEdit[], lineEnding: string): string {
  const lineOffsets = [0, ...Array.from(text.matchAll(LINE_ENDING), (m) => m.index + m[0].length)];
  const getOffset = ({ line, character }: TextEdit["range"]["start"]) =>
    (lineOffsets[line] ?? text.length) + character;
  let [result, offset] = ["", 0];
  for (const { range, newText } of edits.toSorted(
    (a, b) => getOffset(a.range.start) - getOffset(b.range.start),
  )) {
    result += text.slice(offset, getOffset(range.start)) + newText.replace(LINE_ENDING, lineEnding);
    offset = getOffset(range.end);
  }
  return result + text.slice(offset);
}

/** Writes in place, which keeps links and permissions. On a full disk, `oldBytes` still fit. */
function replaceContent(path: string, oldBytes: Uint8Array, newBytes: Uint8Array): void {
  const overwrite = (bytes: Uint8Array) => {
    const descriptor = openSync(path, "r+");
    try {
      writeFileSync(descriptor, bytes);
      ftruncateSync(descriptor, bytes.length);
    } finally {
      closeSync(descriptor);
    }
  };
  try {
    overwrite(newBytes);
  } catch (error) {
    overwrite(oldBytes);
    throw error;
  }
}

/**
 * Returns false if the user typed first: VS Code does not reload a dirty document.
 *
 * The file watcher is slow and misses excluded paths. Opening a document with another encoding
 * name reloads it at once, whether or not it has a tab, and is recorded in its undo history.
 */
async function reloadDocument(
  document: vscode.TextDocument,
  expectedText: string,
  onReload: () => void,
): Promise<boolean> {
  if (document.isClosed) return true;
  const { uri, encoding, version } = document;
  let isReloaded = false as boolean;
  const listener = vscode.workspace.onDidChangeTextDocument((event) => {
    if (isReloaded || event.document !== document) return;
    isReloaded = isSameText(document.getText(), expectedText);
    if (isReloaded) onReload();
  });
  try {
    // A keystroke during the reopening leaves the alias set, and a later save would drop the BOM.
    const isVisible = vscode.window.visibleTextEditors.some((e) => e.document === document);
    const deadline = Date.now() + (isVisible && encoding !== "utf8" ? WATCHER_TIMEOUT_MS : 0);
    while (document.version === version && Date.now() < deadline) await sleep(10);
    if (isReloaded) return true;
    const alias = ENCODING_ALIASES[encoding] ?? encoding.toUpperCase();
    await vscode.workspace.openTextDocument(uri, { encoding: alias });
    await vscode.workspace.openTextDocument(uri, { encoding });
  } catch {
    // The document is dirty, or else the file watcher reloads it.
  } finally {
    listener.dispose();
  }
  return isReloaded || document.isClosed || !document.isDirty;
}

function isSameText(first: string, second: string): boolean {
  return first.replace(LINE_ENDING, "\n") === second.replace(LINE_ENDING, "\n");
}
