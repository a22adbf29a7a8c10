/** What the server asks of the editor: files, and the knowledge of other language servers. */

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type { Place } from "../protocol";
import { type EditApplier, findDocument } from "./edits";

/** How long other language servers get to start on a file that was not open. */
const WARM_UP_MS = 3000;

export function serveRequests(
  client: LanguageClient,
  edits: EditApplier,
  synced: () => Promise<void>,
): void {
  client.onRequest("ponder/open", async ({ uri }: { uri: string }) => {
    await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    await synced();
    return null;
  });
  client.onRequest("ponder/save", async ({ uris }: { uris: string[] }) => {
    await edits.confirmSaves(client, uris);
    return null;
  });
  client.onRequest("ponder/lookup", (at: { uri: string; line: number; character: number }) =>
    whenLoaded(vscode.Uri.parse(at.uri), (uri) =>
      lookup(uri, new vscode.Position(at.line, at.character)),
    ),
  );
  client.onRequest("ponder/diagnostics", ({ uri }: { uri: string | null }) =>
    uri
      ? whenLoaded(vscode.Uri.parse(uri), problems)
      : vscode.languages.getDiagnostics().flatMap(([file]) => problems(file)),
  );
}

async function whenLoaded(
  uri: vscode.Uri,
  ask: (uri: vscode.Uri) => Place[] | Promise<Place[]>,
): Promise<Place[]> {
  const deadline = Date.now() + (findDocument(uri) ? 0 : WARM_UP_MS);
  await vscode.workspace.openTextDocument(uri);
  for (;;) {
    const places = await ask(uri);
    if (places.length > 0 || Date.now() >= deadline) return places;
    await sleep(200);
  }
}

async function lookup(uri: vscode.Uri, position: vscode.Position): Promise<Place[]> {
  const find = async (command: string, label: string) => {
    type Found = (vscode.Location | vscode.LocationLink)[];
    const found = await vscode.commands.executeCommand<Found>(command, uri, position);
    return found.map((place) =>
      "targetUri" in place
        ? {
            uri: place.targetUri.toString(),
            line: (place.targetSelectionRange ?? place.targetRange).start.line,
            label,
          }
        : { uri: place.uri.toString(), line: place.range.start.line, label },
    );
  };
  // References first: while TypeScript loads a project, they wait, and definitions only guess.
  const references = await find("vscode.executeReferenceProvider", "reference");
  return [...(await find("vscode.executeDefinitionProvider", "definition")), ...references];
}

function problems(uri: vscode.Uri): Place[] {
  if (uri.scheme !== "file" && uri.scheme !== "untitled") return [];
  return vscode.languages
    .getDiagnostics(uri)
    .filter(({ severity }) => severity !== vscode.DiagnosticSeverity.Hint)
    .map(({ range, severity, message }) => ({
      uri: uri.toString(),
      line: range.start.line,
      label: `${vscode.DiagnosticSeverity[severity].toLowerCase()}: ${message}`,
    }));
}
