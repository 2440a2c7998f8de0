// What the user can do with results: look at their change, accept them, or discard them.
import * as vscode from "vscode";
import type { Changes } from "./changes";
import type { Connection } from "./connection";
import type { FailureItem, ResultItem } from "./protocol";
import { showWithRemedy, withoutWaiting } from "./remedies";
import { canBeAccepted } from "./resultRows";
import type { ResultsView } from "./resultsView";
import { editAndSave } from "./saving";

const { showInformationMessage, showWarningMessage } = vscode.window;

export class ResultCommands {
  constructor(
    private readonly connection: Connection,
    private readonly view: ResultsView,
    private readonly changes: Changes,
  ) {}

  /** Without a change to show, the function itself. */
  async showChange(result: ResultItem) {
    if (!(await this.changes.show([result.id]))) await showLine(result.uri, result.line);
  }

  async showAllChanges() {
    const ids = this.view.results.filter(canBeAccepted).map(({ id }) => id);
    if (!(await this.changes.show(ids))) void showInformationMessage("No new body passes yet.");
  }

  async showFailure({ uri, line }: FailureItem) {
    if (uri) await showLine(uri, line);
  }

  async showMessage({ message, code, uri, line }: ResultItem) {
    await showWithRemedy(
      { status: "failed", message, code },
      { uri, position: { line, character: 0 } },
    );
  }

  async acceptAll() {
    const ids = this.view.results.filter(canBeAccepted).map(({ id }) => id);
    if (ids.length) await this.accept(ids);
    else void showInformationMessage("No new body passes yet.");
  }

  async accept(ids: string[]) {
    const results = this.stillThere(ids).map(({ id }) => id);
    if (!results.length) return;
    const result = await editAndSave(() =>
      vscode.window.withProgress({ location: { viewId: "lsr.results" } }, () =>
        this.connection.executeWithProgress("lsr.acceptResults", { results }),
      ),
    );
    const [first] = result.files ?? [];
    // An undo needs one of the changed files in front.
    if (first)
      await vscode.window.showTextDocument(vscode.Uri.parse(first.uri), { preview: false });
    const isComplete = result.status === "ok" && !result.refusals?.length;
    if (isComplete || result.status === "cancelled") return;
    withoutWaiting(this.offerMore(result.message, results, result.needs ?? []));
  }

  private async offerMore(message: string, ids: string[], needs: string[]) {
    const buttons = needs.length ? ["Accept them together"] : [];
    if (await showWarningMessage(message, ...buttons)) await this.accept([...ids, ...needs]);
  }

  /** It asks first if the user's own work would go, or several bodies. */
  async discard(ids: string[]) {
    const results = this.stillThere(ids);
    const hasAnswers = results.some(({ answers }) => answers);
    if (hasAnswers || results.filter(({ hasBody }) => hasBody).length > 1) {
      const names = results.map(({ name }) => name).join(", ");
      const what = hasAnswers ? "the results and your unsaved answers" : "the new bodies";
      const detail = `This drops ${what} for ${names}.`;
      if (!(await showWarningMessage("Discard?", { modal: true, detail }, "Discard"))) return;
    }
    await this.connection.execute("lsr.discardResults", { results: results.map(({ id }) => id) });
  }

  private stillThere(ids: string[]): ResultItem[] {
    return this.view.results.filter(({ id }) => ids.includes(id));
  }
}

async function showLine(uri: string, line: number) {
  const selection = new vscode.Range(line, 0, line, 0);
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection, preserveFocus: true });
}
