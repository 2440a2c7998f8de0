// The commands on a function, and the follow-up that each outcome offers.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { Ghost } from "./ghost";
import type { CommandResult, CommandTarget } from "./protocol";
import { showWithRemedy, withoutWaiting } from "./remedies";
import { chooseModel } from "./setup";
import type { Status } from "./status";

const { showInformationMessage, showWarningMessage } = vscode.window;

type Argument = CommandTarget | { another: boolean; result?: string };

export class FunctionCommands {
  constructor(
    private readonly connection: Connection,
    private readonly ghost: Ghost,
    private readonly status: Status,
  ) {}

  /** Generate, fix, draft, resume or show examples. */
  async search(command: string, argument: Argument | undefined) {
    if (!argument) return;
    // A preview tab would close at the next click on a file.
    if ("uri" in argument) await vscode.commands.executeCommand("workbench.action.keepEditor");
    withoutWaiting(this.followUp(await this.run(command, argument), command, argument));
  }

  /** A command on an example. Gives what is wrong with the answer, or "". */
  async review(command: string, argument: { result: string } & Record<string, string>) {
    const { result: id } = argument;
    if (this.ghost.result === id) await this.ghost.reveal();
    const result = await this.run(command, argument);
    if (result.code === "bad-answer") return result.message;
    if (!["passed", "ok", "stale"].includes(result.status))
      withoutWaiting(this.followUp(result, "lsr.resume", { another: false, result: id }));
    return "";
  }

  private async run(command: string, argument: object): Promise<CommandResult> {
    this.status.busy("starting…");
    this.ghost.expectResult();
    try {
      return await this.connection.executeWithProgress(command, argument);
    } finally {
      this.status.settle();
    }
  }

  private async followUp(result: CommandResult, command: string, argument: Argument) {
    const { status, message } = result;
    const goOn = async (next: string, nextArgument: typeof argument) => {
      if (this.ghost.result === result.result) await this.ghost.reveal();
      await this.search(next, nextArgument);
    };
    // The message may be answered much later, when another function has had a search.
    const resume = (another: boolean) => goOn("lsr.resume", { another, result: result.result });
    if (status === "passed") {
      if (command !== "lsr.examples" && (await showInformationMessage(message, "Another solution")))
        await resume(true);
    } else if (status === "failed" || status === "stale") {
      if (await showWarningMessage(message, "Keep searching")) await resume(false);
    } else if (status === "unconfirmed") {
      const choice = await showWarningMessage(message, "Try again", "Choose tests");
      if (choice === "Try again") await resume(false);
      else if (choice) await this.chooseTests("uri" in argument ? argument : atCursor());
    } else if (status === "no-tests") {
      if (await showWarningMessage(message, "Write an unverified draft"))
        await goOn("lsr.draft", argument);
    } else if (status === "no-model") {
      if (await chooseModel(this.connection)) await goOn(command, argument);
    } else if (status === "error") {
      await showWithRemedy(result, "uri" in argument ? argument : undefined);
    }
  }

  async check(target: CommandTarget | undefined) {
    if (!target) return;
    const result = await this.connection.execute("lsr.check", target);
    if (result.status === "passed") void showInformationMessage(result.message);
    else if (result.status === "failed" && !result.code)
      withoutWaiting(this.offerFix(result, target));
    else if (result.status !== "cancelled") withoutWaiting(showWithRemedy(result, target));
  }

  private async offerFix({ message, name }: CommandResult, target: CommandTarget) {
    if (!(await showWarningMessage(message, "Fix"))) return;
    await vscode.window.showTextDocument(vscode.Uri.parse(target.uri));
    await this.search("lsr.fix", { ...target, name });
  }

  /** Lists the tests that LSR would use, and generates with those that the user leaves ticked. */
  async chooseTests(target: CommandTarget | undefined) {
    if (!target) return;
    const found = await this.connection.execute("lsr.tests", target);
    if (found.status === "cancelled") return;
    const other = {
      label: "$(add) Use other test files…",
      description: found.tests ? "" : found.message,
    };
    const items = (found.tests ?? []).map((label) => ({ label, picked: true }));
    const title = "Generate with these tests";
    const picked = await vscode.window.showQuickPick<vscode.QuickPickItem>([...items, other], {
      title,
      canPickMany: true,
    });
    if (!picked?.length) return;
    if (!picked.includes(other)) {
      const exclude = items.filter((item) => !picked.includes(item)).map((item) => item.label);
      return this.search("lsr.generate", { ...target, exclude });
    }
    const files = await vscode.window.showOpenDialog({ title, canSelectMany: true });
    const kept = picked.filter((item) => item !== other).map((item) => item.label);
    if (files)
      await this.search("lsr.generate", {
        ...target,
        tests: [...kept, ...files.map((file) => file.fsPath)],
      });
  }
}

export function atCursor(): CommandTarget | undefined {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.languageId !== "python") {
    void showInformationMessage("Open a Python file and put the cursor in a function first.");
    return undefined;
  }
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), position: { line, character } };
}
