/** Choosing a provider, its key and a model. */

import * as vscode from "vscode";
import type { Provider } from "../protocol";
import type { Server } from "../server/server";
import { type Settings, userValue } from "../server/settings";
import type { ServerSetup } from "./server";

const STEP = { title: "Ponder: Set Up a Model", ignoreFocusOut: true };

/** No preset: to the server, that is an address without a provider. */
const OTHER: Provider = {
  name: "",
  label: "Another endpoint",
  needs_key: false,
  needs_url: true,
  default_model: null,
};
/** Keeps the server from falling back on a key in the environment, which is another service's. */
const NO_KEY = "none";

export class ModelSetup {
  constructor(
    private readonly server: Server,
    private readonly serverSetup: ServerSetup,
    private readonly settings: Settings,
  ) {}

  /** Whether there is a server with a model, after offering what it takes. */
  async ensure(): Promise<boolean> {
    return (await this.serverSetup.ensure()) && (this.server.state.model !== null || this.setUp());
  }

  async setUp(): Promise<boolean> {
    const providers = (await this.server.run("providers"))?.providers ?? [];
    const picked = await vscode.window.showQuickPick(
      [...providers, OTHER].map((provider) => ({
        label: provider.label,
        description: provider.default_model ?? "",
        provider,
      })),
      { ...STEP, placeHolder: "Where does the model run?" },
    );
    if (!picked) return false;
    const { provider } = picked;
    const baseUrl = provider.needs_url ? await askEndpoint(provider) : undefined;
    if (provider.needs_url && !baseUrl) return false;
    if ((provider.needs_key || provider.needs_url) && !(await this.askKey(provider, baseUrl)))
      return false;
    if (provider.name === "local" && !(await this.serverSetup.ensureLocalModel())) return false;
    await this.server.sendSettings({
      provider: provider.name || undefined,
      baseUrl,
      model: undefined,
    });
    return (await this.pickModel(provider.default_model)) || this.server.state.model !== null;
  }

  async switchModel(): Promise<void> {
    const { model } = this.server.state;
    await (model === null ? this.setUp() : this.pickModel(model));
  }

  async askSearchKey(): Promise<void> {
    const prompt = "Your Tavily key. An empty one turns it off.";
    const key = await vscode.window.showInputBox({ prompt, password: true, ignoreFocusOut: true });
    if (key !== undefined) await this.settings.storeSearchKey(key.trim());
  }

  private async askKey(provider: Provider, baseUrl: string | undefined): Promise<boolean> {
    const stored = await this.settings.hasKey(provider.name, baseUrl);
    const optional = stored
      ? "Leave it empty to keep the stored key"
      : "Leave it empty if none is needed";
    const required = provider.needs_key && !stored;
    const key = await vscode.window.showInputBox({
      ...STEP,
      password: true,
      prompt: `Your key for ${baseUrl ?? provider.label}. It goes into VS Code's secret storage.`,
      placeHolder: required ? "API key" : optional,
      validateInput: (text) => (required && !text.trim() ? "Paste a key." : undefined),
    });
    if (key === undefined) return false;
    if (key.trim() || !stored)
      await this.settings.storeKey(provider.name, baseUrl, key.trim() || NO_KEY);
    return true;
  }

  private async pickModel(first: string | null): Promise<boolean> {
    const offered = this.server.run("models").then((result) => result?.models ?? []);
    const name = await pickOrType(first, offered);
    if (!name || !(await this.server.run("model", { name }))) return false;
    // A model belongs to its provider, so it is stored only where the provider is.
    if (userValue("provider") ?? userValue("baseUrl"))
      await this.server.sendSettings({ model: name });
    return true;
  }
}

async function askEndpoint(provider: Provider): Promise<string | undefined> {
  const current =
    (userValue("provider") ?? "") === provider.name ? userValue("baseUrl") : undefined;
  const url = await vscode.window.showInputBox({
    ...STEP,
    prompt: "The endpoint's address",
    placeHolder: "http://localhost:8000/v1",
    value: typeof current === "string" ? current : "",
    validateInput: (text) =>
      /^https?:\/\/\S+$/i.test(text.trim()) ? undefined : "It starts with http:// or https://.",
  });
  return url?.trim();
}

/** Not every provider lists its models, so a typed name is a choice too. */
function pickOrType(first: string | null, offered: Promise<string[]>): Promise<string | undefined> {
  const picker = vscode.window.createQuickPick();
  let names = first ? [first] : [];
  const fill = () => {
    const typed = picker.value.trim();
    const isPartial = names.some((name) => name.includes(typed));
    const extra = typed && !isPartial ? [{ label: typed, description: "use this name" }] : [];
    picker.items = [...names.map((label) => ({ label })), ...extra];
  };
  Object.assign(picker, {
    placeholder: "Pick a model, or type its name",
    ignoreFocusOut: true,
    busy: true,
  });
  picker.onDidChangeValue(fill);
  fill();
  picker.show();
  void offered.then((more) => {
    names = [...new Set([...names, ...more])];
    picker.busy = false;
    fill();
  });
  return new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]?.label));
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => picker.dispose());
}
