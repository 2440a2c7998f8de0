// The commands that change several functions: one preview, and then one edit.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { ChangedFile, ChoiceItem, CommandResult } from "./protocol";
import { chooseModel } from "./setup";

const SCHEME = "lsr-preview";
const TITLE = "LSR's changes";
const PRESERVE_FOCUS = true;
const { showErrorMessage, showInformationMessage, showWarningMessage } = vscode.window;

export class PlanCommands implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
  });
  private previews = 0;

  constructor(private readonly connection: Connection) {}

  async run(command: string, argument: object | undefined) {
    if (!argument) return;
    await this.closePreview();
    const result = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "LSR", cancellable: true },
      (progress, cancel) =>
        this.connection.executeWithProgress(command, argument, progress, cancel),
    );
    if (result.files) await this.openPreview(result.files);
    // Not awaited: the command is over, whether or not the user answers the message.
    this.followUp(result, () => this.run(command, argument)).catch(
      (error: unknown) => void showErrorMessage(String(error)),
    );
  }

  async apply() {
    const [first] = this.texts.keys();
    await this.closePreview();
    const result = await this.connection.execute("lsr.apply");
    if (result.status !== "ok") return void showWarningMessage(result.message);
    // An undo needs one of the changed files in front.
    if (first) await vscode.window.showTextDocument(fileOf(vscode.Uri.parse(first)));
  }

  private async followUp(result: CommandResult, again: () => Promise<void>) {
    const { status, message, files, functions = [] } = result;
    if (status === "no-model") {
      if (await chooseModel(this.connection)) await again();
      return;
    }
    if (status === "error") return void showErrorMessage(message);
    if (status === "cancelled" && !files) return;
    if (result.choices) return this.offerChoice(message, result.choices);
    for (const each of functions) this.connection.log.info(each.message);
    const preview = this.previews;
    const show = status === "passed" ? showInformationMessage : showWarningMessage;
    const buttons = files ? ["Apply", "Discard"] : [];
    if (functions.length) buttons.push("Why");
    let choice = await show(message, ...buttons);
    while (choice === "Why") {
      this.connection.log.show(PRESERVE_FOCUS);
      choice = await show(message, ...buttons);
    }
    if (preview !== this.previews) return;
    if (choice === "Apply") await this.apply();
    else if (choice === "Discard") await this.closePreview();
  }

  /** The fix that is picked goes to the preview, so nothing is applied unseen. */
  private async offerChoice(message: string, choices: ChoiceItem[]) {
    const buttons = choices.map(({ target }) => ({
      title: `Fix ${target.slice(target.lastIndexOf("::") + 2)}`,
      target,
    }));
    for (const { diff } of choices) this.connection.log.info(diff);
    const picked = await showWarningMessage(message, ...buttons);
    if (picked) await this.run("lsr.choose", { target: picked.target });
  }

  private async openPreview(files: ChangedFile[]) {
    const rows = files.map(({ uri, text, isNew }) => {
      const file = vscode.Uri.parse(uri);
      const query = JSON.stringify({ uri, preview: this.previews });
      const changed = file.with({ scheme: SCHEME, query });
      this.texts.set(changed.toString(), text);
      return [file, isNew ? undefined : file, changed];
    });
    await vscode.commands.executeCommand("setContext", "lsr.hasPreview", true);
    await vscode.commands.executeCommand("vscode.changes", TITLE, rows);
  }

  private async closePreview() {
    this.previews++;
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(tabs.filter((tab) => tab.label.startsWith(TITLE)));
    this.texts.clear();
    await vscode.commands.executeCommand("setContext", "lsr.hasPreview", false);
  }

  dispose() {
    this.provider.dispose();
  }
}

function fileOf(changed: vscode.Uri): vscode.Uri {
  return vscode.Uri.parse((JSON.parse(changed.query) as { uri: string }).uri);
}

/** From the Test Explorer, which passes its item. */
export function placeOfTest({ uri, range }: vscode.TestItem): object | undefined {
  if (!uri) return void showInformationMessage("Choose a test, or a file of tests.");
  const position = range && { line: range.start.line, character: 0 };
  return { uri: uri.toString(), position };
}
