import * as vscode from "vscode";

/**
 * The Ponder output channel. The language client wants a log channel, but a real one would put a
 * timestamp before each line of reasoning, and at its trace level would write keys to disk.
 */
export function createLog(): vscode.LogOutputChannel {
  const channel = vscode.window.createOutputChannel("Ponder");
  const write = (message: string | Error) => channel.appendLine(String(message));
  return Object.assign(Object.create(channel) as vscode.OutputChannel, {
    logLevel: vscode.LogLevel.Info,
    onDidChangeLogLevel: new vscode.EventEmitter<vscode.LogLevel>().event,
    trace: () => undefined,
    debug: write,
    info: write,
    warn: write,
    error: write,
  });
}
