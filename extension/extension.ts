// The extension only displays and relays; the server decides.
import * as vscode from "vscode";
import { Connection } from "./connection";
import { atCursor, FunctionCommands } from "./functionCommands";
import { Ghost } from "./ghost";
import { placeOfTest, PlanCommands } from "./planCommands";
import type { CommandTarget } from "./protocol";
import { type Answer, Review } from "./review";
import * as setup from "./setup";
import { Status } from "./status";
import { SearchTree } from "./treeView";

const REST_MILLISECONDS = 600;
let running: Connection | undefined;

export function activate(context: vscode.ExtensionContext) {
  const connection = new Connection(context);
  running = connection;
  const dismiss = () => connection.notify("lsr/dismiss");
  const ghost = new Ghost(context.extension.id, async ({ answers }) => {
    await dismiss();
    if (answers) await review.saveTests();
  });
  const status = new Status();
  const onFunction = new FunctionCommands(connection, ghost, status);
  const review: Review = new Review(connection, onFunction);
  connection.isShowingSearch = (document) => ghost.isShowing(document);
  const plans = new PlanCommands(connection);
  connection.onServerCommand = (name, target) => {
    if (["lsr.generateAll", "lsr.makePass", "lsr.create"].includes(name))
      return plans.run(name, target);
    return name === "lsr.check" ? onFunction.check(target) : onFunction.search(name, target);
  };

  const commands: Record<string, (argument?: never) => unknown> = {
    generateFunction: () => onFunction.search("lsr.generate", atCursor()),
    fixFunction: () => onFunction.search("lsr.fix", atCursor()),
    checkFunction: () => onFunction.check(atCursor()),
    showExamples: () => onFunction.search("lsr.examples", atCursor()),
    answerExample: (answer: Answer = "right", number?: number) => review.answer(answer, number),
    answerRight: () => review.answer("right"),
    answerWrong: () => review.answer("wrong"),
    answerSkip: () => review.answer("skip"),
    saveTests: () => review.saveTests(),
    accept: async (byKey?: boolean) => {
      const wasAccepted = await ghost.accept();
      if (!wasAccepted && byKey) await vscode.commands.executeCommand("tab");
    },
    showResult: () => ghost.reveal(),
    restartServer: () => setup.restart(connection),
    toggleSuggestions: () => setup.toggleSuggestions(),
    generateAllStubs: (uri?: unknown) =>
      plans.run(
        "lsr.generateAll",
        uri instanceof vscode.Uri ? { uri: uri.toString() } : atCursor(),
      ),
    makeTestPass: (item?: vscode.TestItem) =>
      plans.run("lsr.makePass", item?.id ? placeOfTest(item) : atCursor()),
    createFunction: () => plans.run("lsr.create", atCursor()),
    applyChanges: () => plans.apply(),
    chooseTests: (target?: CommandTarget) =>
      onFunction.chooseTests(target?.position ? target : atCursor()),
    keepSearching: () => onFunction.search("lsr.resume", { another: false }),
    anotherSolution: () => onFunction.search("lsr.resume", { another: true }),
    cancel: () => {
      ghost.show(undefined);
      return dismiss();
    },
    showSearch: async () => {
      await vscode.commands.executeCommand("lsr.search.focus");
      await ghost.reveal();
    },
    chooseModel: () => setup.chooseModel(connection),
    openExample: () => setup.openExample(context),
    runDoctor: () => setup.doctor(connection),
    openLog: () => setup.openLog(connection),
    installGpuBuild: () => setup.installGpuBuild(connection),
    openUserConfiguration: () => setup.openUserConfiguration(connection),
  };
  context.subscriptions.push(
    connection,
    ghost,
    status,
    plans,
    review,
    new SearchTree(connection, () => ghost.reveal()),
    connection.onProgress((progress) => {
      ghost.show(progress);
      status.show(progress);
      review.show(progress);
      if (progress?.candidates) void setup.tick("model");
      if (progress?.verified) void setup.tick("generate");
    }),
    reportRestingCursor(connection),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`lsr.${name}`, run),
    ),
  );
  connection.client().catch((error: Error) => void vscode.window.showErrorMessage(error.message));
}

/** Lets the server read a stub's prompt before the user asks for it. */
function reportRestingCursor(connection: Connection): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  return vscode.window.onDidChangeTextEditorSelection(({ textEditor: { document, selection } }) => {
    clearTimeout(timer);
    if (document.languageId !== "python") return;
    const params = {
      uri: document.uri.toString(),
      position: { line: selection.active.line, character: 0 },
    };
    timer = setTimeout(() => void connection.notify("lsr/cursor", params), REST_MILLISECONDS);
  });
}

export function deactivate() {
  return running?.stop();
}
