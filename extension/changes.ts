// The change that some results would make, in the editor's own diff. It follows every update.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { ChangedFile, ResultItem } from "./protocol";

const SCHEME = "lsr-preview";
const TITLE = "LSR's changes";
const REFRESH_MILLISECONDS = 300;

export class Changes implements vscode.Disposable {
  /** The results whose change is on show. */
  ids: string[] = [];
  private files = new Map<string, ChangedFile>();
  private timer: NodeJS.Timeout | undefined;
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly subscriptions: vscode.Disposable[];

  constructor(private readonly connection: Connection) {
    this.subscriptions = [
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: ({ query }) => this.files.get(query)?.text ?? "",
      }),
      connection.onResults((results) => this.follow(results)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme !== SCHEME) this.refreshSoon();
      }),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        if (closed.some(isOurs) && !ourTabs().length) this.setIds([]);
      }),
    ];
    void this.close(); // A tab from before a reload would be empty.
  }

  /** Whether there is any change to show. */
  async show(ids: string[]): Promise<boolean> {
    const files = await this.fetch(ids);
    await this.close();
    this.files = new Map(files.map((file) => [file.uri, file]));
    if (!files.length) return false;
    const rows = files.map(({ uri, isNew }) => {
      const file = vscode.Uri.parse(uri);
      this.changed.fire(previewOf(uri));
      return [file, isNew ? undefined : file, previewOf(uri)];
    });
    await vscode.commands.executeCommand("vscode.changes", TITLE, rows);
    this.setIds(ids);
    return true;
  }

  private async fetch(results: string[]): Promise<ChangedFile[]> {
    const { files = [] } = await this.connection.execute("lsr.changes", { results });
    return files;
  }

  private follow(results: ResultItem[]) {
    if (!this.ids.length) return;
    this.setIds(this.ids.filter((id) => results.some((each) => each.id === id)));
    if (this.ids.length) this.refreshSoon();
    else void this.close();
  }

  private refreshSoon() {
    if (!this.ids.length || this.timer) return;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.refresh().catch((error: unknown) => this.connection.log.warn(String(error)));
    }, REFRESH_MILLISECONDS);
  }

  private async refresh() {
    const { ids } = this;
    const files = await this.fetch(ids);
    if (ids.join() !== this.ids.join() || !ids.length) return;
    const isInFront = ourTabs().some((tab) => tab.isActive);
    // The list of files is fixed once the diff is open.
    if (isInFront && files.some(({ uri }) => !this.files.has(uri)))
      return void (await this.show(ids));
    for (const [uri, shown] of this.files) {
      const text = files.find((each) => each.uri === uri)?.text ?? (await presentText(shown));
      if (text === shown.text) continue;
      this.files.set(uri, { ...shown, text });
      this.changed.fire(previewOf(uri));
    }
  }

  private setIds(ids: string[]) {
    this.ids = ids;
    void vscode.commands.executeCommand("setContext", "lsr.hasPreview", ids.length > 0);
  }

  async close() {
    this.setIds([]);
    await vscode.window.tabGroups.close(ourTabs(), true);
  }

  dispose() {
    clearTimeout(this.timer);
    for (const each of this.subscriptions) each.dispose();
  }
}

function previewOf(uri: string): vscode.Uri {
  return vscode.Uri.parse(uri).with({ scheme: SCHEME, query: uri });
}

async function presentText({ uri }: ChangedFile): Promise<string> {
  const opening = vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  return opening.then(
    (document) => document.getText(),
    () => "",
  );
}

function isOurs(tab: vscode.Tab): boolean {
  return tab.label.startsWith(TITLE);
}

function ourTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter(isOurs);
}
