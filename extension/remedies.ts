// An error's message, with a button that carries out its remedy where there is one.
import * as vscode from "vscode";
import type { CommandResult, CommandTarget } from "./protocol";

const { showErrorMessage, showWarningMessage } = vscode.window;
const { executeCommand } = vscode.commands;

export async function showWithRemedy(
  { status, message, code }: Pick<CommandResult, "status" | "message" | "code">,
  target?: CommandTarget,
) {
  const show = status === "error" ? showErrorMessage : showWarningMessage;
  if (code === "interpreter") {
    if (await show(message, "Choose the interpreter"))
      await executeCommand("workbench.action.openSettings", "lsr.python");
  } else if (code === "no-model") {
    if (await show(message, "Choose a model")) await executeCommand("lsr.chooseModel");
  } else if (code === "waiting") {
    const folder = target && vscode.workspace.getWorkspaceFolder(vscode.Uri.parse(target.uri));
    if (await show(message, "Generate all stubs"))
      await executeCommand("lsr.generateAllStubs", folder?.uri);
  } else if (code === "blocked-test" || code === "slow-discovery") {
    if (await show(message, "Choose tests")) await executeCommand("lsr.chooseTests", target);
  } else {
    await show(message);
  }
}

/** For what follows a command, which is over whether or not the user answers the message. */
export function withoutWaiting(work: Promise<unknown>) {
  work.catch((error: unknown) => void showErrorMessage(String(error)));
}
