// The live search tree. Native items and a read-only document keep code as text, in any theme.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { NodeDetails, Tree, TreeRow } from "./protocol";

const REFRESH_MILLISECONDS = 400;
const SCHEME = "lsr-node";
const DETAILS = vscode.Uri.from({ scheme: SCHEME, path: "/LSR program.txt" });

export class SearchTree implements vscode.TreeDataProvider<TreeRow>, vscode.Disposable {
  private nodes: TreeRow[] = [];
  private details = "";
  /** The node whose details were asked for last. */
  private shown: number | undefined;
  private revealed: number | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly changed = new vscode.EventEmitter<undefined>();
  private readonly detailsChanged = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("lsr.search", { treeDataProvider: this });
  private readonly subscriptions: vscode.Disposable[];

  constructor(
    private readonly connection: Connection,
    onTaken: () => Promise<void>,
  ) {
    this.subscriptions = [
      this.view,
      this.view.onDidChangeVisibility(() => this.refreshSoon()),
      connection.onProgress((progress) => {
        if (progress) this.refreshSoon();
      }),
      connection.onResults(() => this.refreshSoon()),
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        onDidChange: this.detailsChanged.event,
        provideTextDocumentContent: () => this.details,
      }),
      vscode.commands.registerCommand("lsr.showNode", (node: TreeRow) => this.showDetails(node)),
      vscode.commands.registerCommand("lsr.takeNode", async (node: TreeRow) => {
        const client = await connection.client();
        await client.sendRequest("lsr/node", { id: node.id, take: true });
        await onTaken();
      }),
    ];
  }

  getChildren(parent?: TreeRow): TreeRow[] {
    const id = (parent ?? this.nodes[0])?.id;
    return this.nodes.filter((node) => node.parent === id);
  }

  getParent(node: TreeRow): TreeRow | undefined {
    return this.nodes.find((each) => each.id === node.parent && each.parent !== null);
  }

  getTreeItem(node: TreeRow): vscode.TreeItem {
    const state = this.stateOf(node);
    const item = new vscode.TreeItem(node.line.replace(/\s+/g, " ").trim() || "(end)", state);
    const facts = [
      node.reward === null ? "" : `reward ${node.reward.toFixed(2)}`,
      node.stale ? "before the last change" : "",
      `${node.visits} ${node.visits === 1 ? "visit" : "visits"}`,
    ];
    const reasons = [
      node.cut && `cut: ${node.cut}`,
      node.refinedFrom && `refined: ${node.refinedFrom}`,
    ];
    // The state is part of the id, or VS Code would keep a node closed once it had been.
    item.id = `${node.id}-${state}`;
    item.description = ["\u2003", [...facts, ...reasons].filter(Boolean).join(" · ")].join("");
    item.tooltip = [node.line, item.description].join("\n");
    item.iconPath = iconOf(node);
    item.contextValue = node.reward === null ? "line" : "program";
    item.command = { title: "Show program", command: "lsr.showNode", arguments: [node] };
    return item;
  }

  private stateOf(node: TreeRow): vscode.TreeItemCollapsibleState {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    if (!this.getChildren(node).length) return None;
    const isFirstLine = node.parent === this.nodes[0]?.id;
    return node.best || isFirstLine ? Expanded : Collapsed;
  }

  private refreshSoon() {
    const hasDetails = vscode.workspace.textDocuments.some(({ uri }) => uri.scheme === SCHEME);
    if (!(this.view.visible || hasDetails) || this.timer) return;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.refresh().catch((error: unknown) => this.connection.log.warn(String(error)));
    }, REFRESH_MILLISECONDS);
  }

  private async refresh() {
    const client = await this.connection.client();
    const tree = await client.sendRequest<Tree>("lsr/tree", {});
    this.nodes = tree.nodes;
    this.view.description = tree.name;
    this.changed.fire(undefined);
    await this.renewDetails();
    const starred = tree.nodes.findLast((node) => node.best && node.parent !== null);
    // Only when it changes, so that the user can scroll away.
    if (!starred || starred.id === this.revealed || !this.view.visible) return;
    this.revealed = starred.id;
    await this.view.reveal(starred, { select: false });
  }

  private async showDetails(node: TreeRow) {
    this.shown = node.id;
    await this.renewDetails();
    await vscode.window.showTextDocument(DETAILS, {
      viewColumn: vscode.ViewColumn.Two,
      preserveFocus: true,
      preview: true,
    });
  }

  private async renewDetails() {
    if (this.shown === undefined) return;
    const client = await this.connection.client();
    const gone = { program: "", summary: "That line belongs to an earlier search.", tests: [] };
    const { program, summary, tests } = await client
      .sendRequest<NodeDetails>("lsr/node", { id: this.shown })
      .catch(() => gone);
    const results = tests.map(
      (test) =>
        `${test.outcome.padEnd(7)} ${test.id}${test.message && `\n        ${test.message}`}`,
    );
    this.details = [summary, "", program, ...results].join("\n");
    this.detailsChanged.fire(DETAILS);
  }

  dispose() {
    clearTimeout(this.timer);
    for (const each of this.subscriptions) each.dispose();
  }
}

function iconOf(node: TreeRow): vscode.ThemeIcon {
  const icon = (name: string, color: string) =>
    new vscode.ThemeIcon(name, new vscode.ThemeColor(color));
  const isVerified = node.reward === 1 && !node.stale;
  if (node.best)
    return icon("star-full", isVerified ? "testing.iconPassed" : "editorWarning.foreground");
  if (node.cut) return icon("circle-slash", "testing.iconFailed");
  if (node.writing) return icon("edit", "icon.foreground");
  return icon(node.refinedFrom ? "sparkle" : "circle-small", "icon.foreground");
}
