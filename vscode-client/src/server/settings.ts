/** What the server is told: the values that the user really set, and the keys that go with them. */

import * as vscode from "vscode";

interface Manifest {
  contributes: { configuration: { properties: Record<string, { scope: string }> } };
}

/** Never a default, which would beat config.toml, and never a value from the workspace. */
export function userValue(name: string): unknown {
  const value = vscode.workspace.getConfiguration("ponder").inspect(name)?.globalValue;
  return value === "" || value === null ? undefined : value;
}

export class Settings {
  constructor(private readonly context: vscode.ExtensionContext) {}

  async forServer(): Promise<Record<string, unknown>> {
    const { contributes } = this.context.extension.packageJSON as Manifest;
    const configuration = vscode.workspace.getConfiguration();
    const values: Record<string, unknown> = {};
    for (const [id, { scope }] of Object.entries(contributes.configuration.properties)) {
      const name = id.replace("ponder.", "");
      const shared = scope === "machine" ? undefined : configuration.inspect(id)?.workspaceValue;
      if (name !== "serverPath") values[name] = shared ?? userValue(name);
    }
    values.apiKey = await this.context.secrets.get(slot(values.provider, values.baseUrl));
    values.tavilyApiKey = await this.context.secrets.get(slot("tavily", searchUrl()));
    // Named even when it is the default, so that no other source can point the key elsewhere.
    if (values.tavilyApiKey) values.tavilyUrl = searchUrl();
    return values;
  }

  async hasKey(provider: string, baseUrl: string | undefined): Promise<boolean> {
    return Boolean(await this.context.secrets.get(slot(provider, baseUrl)));
  }

  async storeKey(provider: string, baseUrl: string | undefined, key: string): Promise<void> {
    await this.context.secrets.store(slot(provider, baseUrl), key);
  }

  async forgetKey(): Promise<void> {
    await this.context.secrets.delete(slot(userValue("provider"), userValue("baseUrl")));
  }

  async storeSearchKey(key: string): Promise<void> {
    await this.context.secrets.store(slot("tavily", searchUrl()), key);
  }

  async set(values: Record<string, string | undefined>): Promise<void> {
    for (const [name, value] of Object.entries(values)) {
      await vscode.workspace
        .getConfiguration("ponder")
        .update(name, value, vscode.ConfigurationTarget.Global);
    }
  }
}

/** A key is stored under its provider and endpoint, so no other pair can find it. */
function slot(provider: unknown, endpoint: unknown): string {
  return JSON.stringify([provider ?? "", endpoint ?? ""]);
}

function searchUrl(): unknown {
  const setting = vscode.workspace.getConfiguration("ponder").inspect("tavilyUrl");
  return userValue("tavilyUrl") ?? setting?.defaultValue;
}
