// What the server is told when it asks for the `lsr` settings.
import { statSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

interface PythonExtension {
  environments: { getActiveEnvironmentPath(resource?: vscode.Uri): { path: string } };
}

// For the Python extension to start. The server waits 10 s for all the settings.
const PATIENCE_MILLISECONDS = 8000;

/** Only what the user has set, so that a default here never hides a value in `[tool.lsr]`. */
export async function settingsFor(
  resource: vscode.Uri | undefined,
): Promise<Record<string, unknown>> {
  const configuration = vscode.workspace.getConfiguration("lsr", resource);
  const values: Record<string, unknown> = {};
  const section = vscode.workspace.getConfiguration(undefined, resource).get<object>("lsr");
  for (const key of Object.keys(section ?? {})) {
    const found = configuration.inspect(key);
    const value = found?.workspaceFolderValue ?? found?.workspaceValue ?? found?.globalValue;
    if (value !== undefined && key !== "serverPython") values[key] = value;
  }
  const folder = resource && vscode.workspace.getWorkspaceFolder(resource);
  const inFolder = (name: string) => name.replace("${workspaceFolder}", folder?.uri.fsPath ?? ".");
  if (typeof values.python === "string" && values.python) {
    values.python = inFolder(values.python);
  } else {
    const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS, ""));
    values.python = await Promise.race([activeInterpreter(resource), late]);
  }
  if (typeof values.envFile === "string" && values.envFile) {
    values.envFile = inFolder(values.envFile);
  } else if (vscode.extensions.getExtension("ms-python.python")) {
    // That extension names a `.env` whether or not there is one.
    const name = vscode.workspace.getConfiguration("python", resource).get("envFile");
    if (typeof name === "string") {
      const file = path.resolve(inFolder("${workspaceFolder}"), inFolder(name));
      if (statSync(file, { throwIfNoEntry: false })?.isFile()) values.envFile = file;
    }
  }
  return values;
}

async function activeInterpreter(resource: vscode.Uri | undefined): Promise<string> {
  try {
    const python = await vscode.extensions
      .getExtension<PythonExtension>("ms-python.python")
      ?.activate();
    const chosen = python?.environments.getActiveEnvironmentPath(resource).path ?? "";
    // Until the user chooses, it answers a bare "python"; the server's own search does better.
    return path.isAbsolute(chosen) ? chosen : "";
  } catch {
    return "";
  }
}

/** For child processes, so that downloads honour the editor's proxy too. */
export function environment(): NodeJS.ProcessEnv {
  const proxy = vscode.workspace.getConfiguration("http").inspect<string>("proxy")?.globalValue;
  return proxy ? { HTTPS_PROXY: proxy, ...process.env } : process.env;
}
