// The extension only displays and relays; the server decides.
import * as vscode from "vscode";
import { offerToAgents } from "./agents";
import { type Answer, Answers } from "./answers";
import { Changes } from "./changes";
import { Connection } from "./connection";
import { atCursor, FunctionCommands } from "./functionCommands";
import { Ghost } from "./ghost";
import { placeOfTest, PlanCommands } from "./planCommands";
import type { CommandTarget } from "./protocol";
import { ResultCommands } from "./resultCommands";
import type { Row } from "./resultRows";
import { ResultsView } from "./resultsView";
import { Review } from "./review";
import * as setup from "./setup";
import { Status } from "./status";
import { SearchTree } from "./treeView";

const REST_MILLISECONDS = 600;
let running: Connection | undefined;

export function activate(context: vscode.ExtensionContext) {
  const connection = new Connection(context);
  running = connection;
  const dismiss = () => connection.notify("lsr/dismiss");
  const ghost = new Ghost(context.extension.id, async (progress) => {
    await dismiss();
    if (progress.answers) await answers.saveTests(progress.result);
  });
  const status = new Status();
  const onFunction = new FunctionCommands(connection, ghost, status);
  const answers: Answers = new Answers(connection, onFunction);
  const review = new Review(answers);
  const view = new ResultsView(connection);
  const changes = new Changes(connection);
  const results = new ResultCommands(connection, view, changes);
  connection.isShowingSearch = (document) => ghost.isShowing(document);
  const plans = new PlanCommands(connection, view, changes, results);
  // A click on a row that VS Code has just replaced gives no row, and must not reach another one.
  const onRow = (act: (row: Row) => unknown) => (given?: Row | "selected") => {
    const row = given === "selected" ? view.selected : given;
    return row?.result && act(row);
  };
  const answerRow = (answer: Answer) =>
    onRow(
      ({ result, question }) => question && answers.answer(result.id, question.example, answer),
    );
  const resume = (another: boolean, result?: string) =>
    onFunction.search("lsr.resume", { another, result });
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
    answerExample: (answer: Answer | "withdraw" = "right", number?: number) =>
      review.answer(answer, number),
    answerRight: () => review.answer("right"),
    answerWrong: () => review.answer("wrong"),
    answerSkip: () => review.answer("skip"),
    saveTests: () => answers.saveTests(review.result),
    tryCall: () => review.ask(),
    rowSaveTests: onRow(({ result }) => answers.saveTests(result.id)),
    rowTryCall: onRow(({ result }) => answers.ask(result.id, result.name)),
    rowKeepSearching: onRow(({ result }) => resume(false, result.id)),
    rowAnotherSolution: onRow(({ result }) => resume(true, result.id)),
    rowIsRight: answerRow("right"),
    rowIsWrong: answerRow("wrong"),
    changeAnswer: answerRow("wrong"),
    rowDoesNotMatter: answerRow("skip"),
    withdrawAnswer: onRow(
      ({ result, question }) => question && answers.withdraw(result.id, question.example),
    ),
    showResults: () => vscode.commands.executeCommand("lsr.results.focus"),
    showChange: onRow(({ result }) => results.showChange(result)),
    showAllChanges: () => results.showAllChanges(),
    showFailure: onRow(({ failure }) => failure && results.showFailure(failure)),
    showMessage: onRow(({ result }) => results.showMessage(result)),
    acceptResult: onRow(({ result }) => results.accept([result.id])),
    acceptAllResults: () => results.acceptAll(),
    discardResult: onRow(({ result }) => results.discard([result.id])),
    discardAllResults: () => results.discard(view.results.map(({ id }) => id)),
    reviewFile: (uri?: unknown) =>
      plans.run(
        "lsr.examplesOfFile",
        uri instanceof vscode.Uri ? { uri: uri.toString() } : atCursor(),
      ),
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
    applyChanges: () => results.accept(changes.ids),
    chooseTests: (target?: CommandTarget) =>
      onFunction.chooseTests(target?.position ? target : atCursor()),
    keepSearching: () => resume(false),
    anotherSolution: () => resume(true),
    cancel: () => {
      ghost.show(undefined);
      return connection.notify("lsr/stop");
    },
    dismiss: () => {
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
    view,
    changes,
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
    offerToAgents(context),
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
