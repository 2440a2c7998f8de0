// What the server is told when it asks for the `lsr` settings.
import * as path from "node:path";
import * as vscode from "vscode";

interface PythonExtension {
  environments: { getActiveEnvironmentPath(resource?: vscode.Uri): { path: string } };
}

/** Only what the user has set, so that a default here never hides a value in `[tool.lsr]`. */
export async function settingsFor(
  resource: vscode.Uri | undefined,
): Promise<Record<string, unknown>> {
  const configuration = vscode.workspace.getConfiguration("lsr", resource);
  const values: Record<string, unknown> = {};
  for (const key of Object.keys(
    vscode.workspace.getConfiguration(undefined, resource).get<object>("lsr") ?? {},
  )) {
    const found = configuration.inspect(key);
    const value = found?.workspaceFolderValue ?? found?.workspaceValue ?? found?.globalValue;
    if (value !== undefined && key !== "serverPython") values[key] = value;
  }
  const folder = resource && vscode.workspace.getWorkspaceFolder(resource);
  if (typeof values.python === "string" && values.python) {
    values.python = values.python.replace("${workspaceFolder}", folder?.uri.fsPath ?? ".");
  } else {
    values.python = await activeInterpreter(resource);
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
