// One tree for all results, of one function or many. Native items keep code as text, in any theme.
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { ResultItem } from "./protocol";
import { functionRow, type Row, rowsOf } from "./resultRows";

const COMMANDS: Partial<Record<Row["kind"], string>> = {
  function: "lsr.showChange",
  ask: "lsr.rowTryCall",
  failure: "lsr.showFailure",
  message: "lsr.showMessage",
};

export class ResultsView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  results: ResultItem[] = [];
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("lsr.results", { treeDataProvider: this });
  /** A click may reach an item from before an update, so each id keeps its object. */
  private rows = new Map<string, Row>();
  private readonly subscriptions: vscode.Disposable[];

  constructor(connection: Connection) {
    const sayIfVisible = () =>
      connection.notify("lsr/watchResults", { isVisible: this.view.visible });
    this.subscriptions = [
      this.view,
      this.view.onDidChangeVisibility(sayIfVisible),
      connection.onStarted(sayIfVisible),
      connection.onResults((results) => this.show(results)),
    ];
  }

  /** The focus stays in the editor. */
  async reveal() {
    if (!this.view.visible)
      await vscode.commands.executeCommand("lsr.results.focus", { preserveFocus: true });
  }

  get selected(): Row | undefined {
    return this.view.selection[0];
  }

  private show(results: ResultItem[]) {
    const before = this.results;
    this.results = results;
    const rows = results.flatMap((result) => [rowOfFunction(result), ...rowsOf(result)]);
    const known = this.rows;
    this.rows = new Map(rows.map((row) => [row.id, Object.assign(known.get(row.id) ?? {}, row)]));
    const waiting = results.filter(({ hasBody, answers }) => hasBody || answers).length;
    this.view.badge = waiting ? { value: waiting, tooltip: "Results to review" } : undefined;
    void vscode.commands.executeCommand("setContext", "lsr.hasResults", results.length > 0);
    const isRunning = results.some(({ state, isInAPlan }) => isInAPlan || state === "searching");
    void vscode.commands.executeCommand("setContext", "lsr.isRunning", isRunning);
    this.redraw(before);
  }

  /** VS Code drops a click on a row that it is redrawing, so unchanged functions are left alone. */
  private redraw(before: ResultItem[]) {
    const idsOf = (results: ResultItem[]) => results.map(({ id }) => id);
    if (!isDeepStrictEqual(idsOf(before), idsOf(this.results))) return this.changed.fire(undefined);
    const changed = this.getChildren().filter(
      ({ result }, number) => !isDeepStrictEqual(result, before[number]),
    );
    if (changed.length) this.changed.fire(changed);
  }

  getChildren(parent?: Row): Row[] {
    const rows = [...this.rows.values()];
    if (!parent) return rows.filter(({ kind }) => kind === "function");
    return rows.filter(({ kind, result }) => kind !== "function" && result.id === parent.id);
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { None, Expanded } = vscode.TreeItemCollapsibleState;
    const item = new vscode.TreeItem(row.label, row.kind === "function" ? Expanded : None);
    const [icon, colour] = row.icon;
    item.id = row.id;
    item.description = row.description;
    item.tooltip = row.tooltip;
    item.iconPath = new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined);
    item.contextValue = [row.kind, ...row.abilities].join(" ");
    const command = COMMANDS[row.kind];
    if (command) item.command = { title: row.label, command, arguments: [row] };
    return item;
  }

  dispose() {
    for (const each of this.subscriptions) each.dispose();
  }
}

function rowOfFunction(result: ResultItem): Row {
  return functionRow(result, vscode.workspace.asRelativePath(vscode.Uri.parse(result.uri)));
}
