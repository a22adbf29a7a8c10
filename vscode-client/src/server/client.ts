/** The language client, with the capabilities that this extension takes over from plain LSP. */

import * as vscode from "vscode";
import { LanguageClient, type Middleware, RevealOutputChannelOn } from "vscode-languageclient/node";
import { EditApplier } from "./edits";
import { serverEnvironment } from "./programs";
import { serveRequests } from "./requests";

export const DOCUMENTS = [{ scheme: "file" }, { scheme: "untitled" }];
const TAKEN_OVER = ["Events", "Panel", "Questions", "Hunks", "Files", "Lookup"];

interface Launch {
  command: string;
  cwd: string;
  log: vscode.LogOutputChannel;
  settings: () => object;
  middleware: Middleware;
}

export function createClient({ command, cwd, log, settings, middleware }: Launch): LanguageClient {
  let opened = Promise.resolve();
  const edits = new EditApplier();
  const client = new LanguageClient(
    "ponder",
    "Ponder",
    { command, args: ["--stdio"], options: { cwd, env: serverEnvironment() } },
    {
      documentSelector: DOCUMENTS,
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationOptions: settings,
      middleware: {
        ...middleware,
        didOpen: (document, next) => (opened = next(document)),
        workspace: { handleApplyEdit: edits.applyEdit },
      },
    },
  );
  client.registerFeature({
    fillClientCapabilities(capabilities) {
      capabilities.experimental = Object.fromEntries(
        TAKEN_OVER.map((name) => [`ponder${name}`, true]),
      );
      // The status bar item and the panel show a run; progress would show it a third time.
      capabilities.window = { ...capabilities.window, workDoneProgress: false };
    },
    initialize: () => undefined,
    clear: () => undefined,
    getState: () => ({ kind: "static" }),
  });
  serveRequests(client, edits, () => opened);
  return client;
}
