// Commands that get a user started: the model, the example, the doctor, the configuration file.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { ModelEntry } from "./protocol";
import { showWithRemedy, withoutWaiting } from "./remedies";

const ticked = new Set<string>();

/** Not by a context key: VS Code ignores one that was set before it had loaded its walkthroughs. */
export async function tick(step: "model" | "generate") {
  if (ticked.has(step)) return;
  ticked.add(step);
  const mark = () =>
    vscode.commands.executeCommand("welcome.markStepComplete", `lsr.lsr#start#${step}`);
  // The first call may only load them.
  await mark().then(undefined, () => undefined);
  setTimeout(() => void mark().then(undefined, () => undefined), 1000);
}

function describe(model: ModelEntry, chosen: string | undefined) {
  const size = model.downloaded ? "downloaded" : `${model.downloadGigabytes} GB download`;
  const about = model.heldBy ? `in ${model.heldBy}` : `${size} · ${model.licence}`;
  const parts = [about];
  if (model.name === chosen && model.downloaded) parts.unshift("$(check) in use");
  if (model.recommended) parts.push("recommended for this machine");
  return { label: model.name, description: parts.join(" · "), model };
}

/** Those on disk come first, and within each group the recommended one. */
function rank(model: ModelEntry): number {
  if (model.downloaded) return model.recommended ? 0 : 1;
  return model.recommended ? 2 : 3;
}

/** Whether the user now has a model. */
export async function chooseModel(connection: Connection): Promise<boolean> {
  const { models = [], chosen } = await connection.execute("lsr.models");
  models.sort((first, second) => rank(first) - rank(second));
  const items = models.map((model) => describe(model, chosen));
  const title =
    "LSR needs a model. It runs on this machine; a new one is downloaded from Hugging Face.";
  const picked = await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true });
  if (!picked) return false;
  if (!picked.model.downloaded) {
    const result = await vscode.window.withProgress(
      {
        location: vscode.ProgressLocation.Notification,
        title: `Downloading ${picked.label}`,
        cancellable: true,
      },
      (progress, cancel) =>
        connection.executeWithProgress("lsr.pull", { name: picked.label }, progress, cancel),
    );
    if (result.status === "error") {
      const again = await vscode.window.showErrorMessage(result.message, "Choose another model");
      return !!again && chooseModel(connection);
    }
    if (result.status !== "ok") return false;
    void vscode.window.showInformationMessage(result.message);
  }
  await vscode.workspace
    .getConfiguration("lsr")
    .update("model", picked.label, vscode.ConfigurationTarget.Global);
  await tick("model");
  return true;
}

export async function restart(connection: Connection) {
  await connection.stop();
  await connection.client();
  vscode.window.setStatusBarMessage("LSR has restarted.", 5000);
}

/** Where it is set now, so that the change takes effect. */
export async function toggleSuggestions() {
  const settings = vscode.workspace.getConfiguration("lsr");
  const isOn = !settings.get("suggestions");
  const { Global, Workspace } = vscode.ConfigurationTarget;
  const where = settings.inspect("suggestions")?.workspaceValue === undefined ? Global : Workspace;
  await settings.update("suggestions", isOn, where);
  vscode.window.setStatusBarMessage(`LSR's suggestions are ${isOn ? "on" : "off"}.`, 5000);
}

export async function openExample(context: vscode.ExtensionContext) {
  const copy = vscode.Uri.joinPath(vscode.Uri.file(context.globalStorageUri.fsPath), "example");
  const original = vscode.Uri.joinPath(context.extensionUri, "examples", "textkit");
  // An earlier copy stays: the user may have worked in it.
  await vscode.workspace.fs.copy(original, copy).then(undefined, () => undefined);
  await vscode.window.showTextDocument(vscode.Uri.joinPath(copy, "words.py"), {
    viewColumn: vscode.ViewColumn.Beside,
  });
}

export async function doctor(connection: Connection) {
  const uri = vscode.window.activeTextEditor?.document.uri.toString();
  const { message, code } = await connection.execute("lsr.doctor", { uri });
  connection.log.info(`Doctor\n${message}`);
  connection.log.show();
  if (code === "no-model")
    withoutWaiting(showWithRemedy({ status: "failed", message: "LSR has no model yet.", code }));
}

export async function installGpuBuild(connection: Connection) {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: "Installing LSR's GPU support",
    cancellable: true,
  };
  const { status, message } = await vscode.window.withProgress(options, (progress, cancel) =>
    connection.executeWithProgress("lsr.gpu", {}, progress, cancel),
  );
  if (status === "cancelled") return;
  if (status === "ok") void vscode.window.showInformationMessage(message);
  else void vscode.window.showErrorMessage(message);
}

export async function openUserConfiguration(connection: Connection) {
  const { configFile = "" } = await connection.execute("lsr.models");
  const edit = new vscode.WorkspaceEdit();
  edit.createFile(vscode.Uri.file(configFile), { ignoreIfExists: true });
  await vscode.workspace.applyEdit(edit);
  await vscode.window.showTextDocument(vscode.Uri.file(configFile));
}

export async function openLog(connection: Connection) {
  const { logFile, message } = await connection.execute("lsr.log");
  if (logFile) await vscode.window.showTextDocument(vscode.Uri.file(logFile));
  else void vscode.window.showErrorMessage(message);
}
