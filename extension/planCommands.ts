// The commands on several functions. Their results fill the results view while they run.
import * as vscode from "vscode";
import type { Changes } from "./changes";
import type { Connection } from "./connection";
import type { ChoiceItem, CommandResult } from "./protocol";
import { showWithRemedy, withoutWaiting } from "./remedies";
import type { ResultCommands } from "./resultCommands";
import { canBeAccepted } from "./resultRows";
import type { ResultsView } from "./resultsView";
import { chooseModel } from "./setup";

const { showInformationMessage, showWarningMessage } = vscode.window;

export class PlanCommands {
  constructor(
    private readonly connection: Connection,
    private readonly view: ResultsView,
    private readonly changes: Changes,
    private readonly results: ResultCommands,
  ) {}

  async run(command: string, argument: object | undefined) {
    if (!argument) return;
    await this.view.reveal();
    const result = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "LSR", cancellable: true },
      (progress, cancel) =>
        this.connection.executeWithProgress(command, argument, progress, cancel),
    );
    withoutWaiting(this.followUp(result, () => this.run(command, argument)));
  }

  private async followUp(result: CommandResult, again: () => Promise<void>) {
    const { status, message, results = [] } = result;
    if (status === "no-model") {
      if (await chooseModel(this.connection)) await again();
      return;
    }
    if (status === "error") return showWithRemedy(result);
    if (result.choices) return this.offerChoice(message, result.choices);
    const own = this.view.results.filter(({ id }) => results.includes(id));
    const passing = own.filter(canBeAccepted).map(({ id }) => id);
    // A new stub is worth having even if no body for it passes.
    const ids = passing.length || !result.files ? passing : results;
    if (status === "cancelled" && !ids.length) return;
    if (passing.length) await this.changes.show(passing);
    const show = status === "passed" ? showInformationMessage : showWarningMessage;
    const accept = passing.length ? "Accept all" : "Add the stub";
    const text =
      status === "cancelled" ? "Stopped. The finished bodies are in LSR results." : message;
    const choice = await show(text, ...(ids.length ? [accept, "Discard"] : []));
    if (choice === accept) await this.results.accept(ids);
    else if (choice) await this.results.discard(results);
  }

  /** The view has each fix with its change. The one that is picked still has to be accepted. */
  private async offerChoice(message: string, choices: ChoiceItem[]) {
    const buttons = choices.map(({ target }) => ({
      title: `Fix ${target.slice(target.lastIndexOf("::") + 2)}`,
      target,
    }));
    const picked = await showWarningMessage(message, ...buttons);
    if (picked) await this.run("lsr.choose", { target: picked.target });
  }
}

/** From the Test Explorer, which passes its item. */
export function placeOfTest({ uri, range }: vscode.TestItem): object | undefined {
  if (!uri) return void showInformationMessage("Choose a test, or a file of tests.");
  const position = range && { line: range.start.line, character: 0 };
  return { uri: uri.toString(), position };
}
