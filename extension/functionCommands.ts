// The commands on a function, and the follow-up that each outcome offers.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { Ghost } from "./ghost";
import type { CommandResult, CommandTarget } from "./protocol";
import { chooseModel } from "./setup";
import type { Status } from "./status";

const { showErrorMessage, showInformationMessage, showWarningMessage } = vscode.window;

type Argument = CommandTarget | { another: boolean };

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
    this.offerNext(await this.run(command, argument), command, argument);
  }

  /** Gives what is wrong with the answer's value, or "". */
  async answer(argument: { call: string; answer: string; value: string }): Promise<string> {
    await this.ghost.reveal();
    const result = await this.run("lsr.answer", argument);
    if (result.code === "bad-answer") return result.message;
    if (result.status !== "passed") this.offerNext(result, "lsr.resume", { another: false });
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

  /** Not awaited: the command is over, whether or not the user answers the message. */
  private offerNext(result: CommandResult, command: string, argument: Argument) {
    this.followUp(result, command, argument).catch(
      (error: unknown) => void showErrorMessage(String(error)),
    );
  }

  private async followUp(result: CommandResult, command: string, argument: Argument) {
    const { status, message } = result;
    const goOn = async (next: string, nextArgument: typeof argument) => {
      await this.ghost.reveal();
      await this.search(next, nextArgument);
    };
    if (status === "passed") {
      if (command !== "lsr.examples" && (await showInformationMessage(message, "Another solution")))
        await goOn("lsr.resume", { another: true });
    } else if (status === "failed" || status === "stale") {
      if (await showWarningMessage(message, "Keep searching"))
        await goOn("lsr.resume", { another: false });
    } else if (status === "unconfirmed") {
      const choice = await showWarningMessage(message, "Try again", "Choose tests");
      if (choice === "Try again") await goOn("lsr.resume", { another: false });
      else if (choice) await this.chooseTests("uri" in argument ? argument : atCursor());
    } else if (status === "no-tests") {
      if (await showWarningMessage(message, "Write an unverified draft"))
        await goOn("lsr.draft", argument);
    } else if (status === "no-model") {
      if (await chooseModel(this.connection)) await goOn(command, argument);
    } else if (status === "error") {
      await this.showWithRemedy(result, "uri" in argument ? argument : undefined);
    }
  }

  /** The message, with a button that carries out its remedy where there is one. */
  private async showWithRemedy(
    { status, message, code }: CommandResult,
    target: CommandTarget | undefined,
  ) {
    const show = status === "error" ? showErrorMessage : showWarningMessage;
    if (code === "interpreter") {
      if (await show(message, "Choose the interpreter"))
        await vscode.commands.executeCommand("workbench.action.openSettings", "lsr.python");
    } else if (code === "waiting") {
      if (await show(message, "Generate all stubs"))
        await vscode.commands.executeCommand(
          "lsr.generateAllStubs",
          target && vscode.workspace.getWorkspaceFolder(vscode.Uri.parse(target.uri))?.uri,
        );
    } else if (code === "blocked-test" || code === "slow-discovery") {
      if (await show(message, "Choose tests")) await this.chooseTests(target ?? atCursor());
    } else {
      await show(message);
    }
  }

  async check(target: CommandTarget | undefined) {
    if (!target) return;
    const result = await this.connection.execute("lsr.check", target);
    if (result.status === "passed") void showInformationMessage(result.message);
    else if (result.status !== "cancelled") void this.showWithRemedy(result, target);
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
