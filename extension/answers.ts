// The user's answers to examples, from beside the code or from the results view.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { FunctionCommands } from "./functionCommands";
import type { ExampleItem } from "./protocol";
import { worded } from "./reviewText";
import { editAndSave } from "./saving";

export type Answer = "right" | "wrong" | "skip";

interface Outcome extends vscode.QuickPickItem {
  value: string;
}

export class Answers {
  constructor(
    private readonly connection: Connection,
    private readonly commands: FunctionCommands,
  ) {}

  /** `result` is the id of the function's result. */
  async answer(result: string, example: ExampleItem, answer: Answer) {
    const { call, outcome } = example;
    let value: string | undefined = "";
    let problem = "";
    do {
      if (answer === "wrong") value = await rightOutcome(example, value, problem);
      if (value === undefined) return;
      problem = await this.commands.review("lsr.answer", { result, call, outcome, answer, value });
    } while (problem && answer === "wrong");
    if (problem) void vscode.window.showWarningMessage(problem);
  }

  async withdraw(result: string, { call }: ExampleItem) {
    const problem = await this.commands.review("lsr.withdraw", { result, call });
    if (problem) void vscode.window.showWarningMessage(problem);
  }

  /** A call of the user's own, which joins the examples. */
  async ask(result: string, name: string, value = `${name}()`, problem = "") {
    const code = await vscode.window.showInputBox({
      title: `Try a call of ${name}`,
      prompt: problem || "Steps that prepare it may stand before it, with ; between them.",
      value,
      valueSelection: [value.length - 1, value.length - 1],
      ignoreFocusOut: true,
    });
    if (!code) return;
    const { status, message } = await this.connection.execute("lsr.ask", { result, code });
    if (status === "error") await this.ask(result, name, code, message);
  }

  async saveTests(result: string | undefined) {
    const argument = result ? { result } : {};
    const { status, message } = await editAndSave(() =>
      this.connection.execute("lsr.saveAnswers", argument),
    );
    if (status !== "error") return;
    if (await vscode.window.showErrorMessage(message, "Try again")) await this.saveTests(result);
  }
}

/** What the user types is itself the first choice. A rejected text comes back with its problem. */
function rightOutcome(example: ExampleItem, typed: string, problem: string) {
  const item = (value: string, description: string): Outcome => ({
    label: value.replaceAll("$(", "\\$("),
    description,
    value,
  });
  const known = [
    ...example.others.map((other) => item(other, "as another body or the docstring has it")),
    item("raises ValueError", ""),
    { label: "Anything but this", description: worded(example), value: "" },
  ].filter(({ value }) => value !== example.outcome);
  const picker = vscode.window.createQuickPick<Outcome>();
  const offer = (text: string) => {
    const own = { ...item(text, "your value"), alwaysShow: true };
    picker.items = text.trim() ? [own] : known;
  };
  picker.title = problem || `What should ${example.shown} give?`;
  picker.placeholder = "Type a Python value, or: raises SomeError";
  picker.ignoreFocusOut = true;
  picker.value = typed;
  offer(typed);
  return new Promise<string | undefined>((resolve) => {
    picker.onDidChangeValue(offer);
    picker.onDidAccept(() => {
      resolve(picker.value.trim() || picker.selectedItems[0]?.value);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}
