// Offers `lsr mcp` to the editor's agents, one server for each folder.
import * as vscode from "vscode";
import { serverPython } from "./install";
import { settingsFor } from "./settings";

// VS Code has these from 1.101 on, and the extension also runs on earlier releases.
interface Definition {
  command: string;
  args: string[];
  cwd?: vscode.Uri;
}

interface Provider {
  onDidChangeMcpServerDefinitions: vscode.Event<void>;
  provideMcpServerDefinitions(): Definition[];
  resolveMcpServerDefinition(definition: Definition): Promise<Definition>;
}

interface WithMcp {
  McpStdioServerDefinition?: new (
    label: string,
    command: string,
    args: string[],
    env: object,
    version: string,
  ) => Definition;
  lm?: { registerMcpServerDefinitionProvider?(id: string, provider: Provider): vscode.Disposable };
}

// -I: neither the workspace nor PYTHONPATH may shadow the server's own imports.
const ARGUMENTS = ["-I", "-m", "lsr", "mcp"];

export function offerToAgents(context: vscode.ExtensionContext): vscode.Disposable {
  const { McpStdioServerDefinition, lm } = vscode as WithMcp;
  if (!McpStdioServerDefinition || !lm?.registerMcpServerDefinitionProvider)
    return vscode.Disposable.from();
  const { version } = context.extension.packageJSON as { version: string };
  const changed = new vscode.EventEmitter<void>();
  const provider: Provider = {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions: () => {
      const folders = vscode.workspace.workspaceFolders ?? [];
      return folders.map(({ name, uri }) => {
        const label = folders.length > 1 ? `LSR (${name})` : "LSR";
        const definition = new McpStdioServerDefinition(label, "python", ARGUMENTS, {}, version);
        definition.cwd = uri;
        return definition;
      });
    },
    // Only now, since setting up the private environment may take time, or ask a question.
    resolveMcpServerDefinition: async (definition) => {
      const settings = JSON.stringify(await settingsFor(definition.cwd));
      definition.command = await serverPython(context);
      definition.args = [...ARGUMENTS, "--editor-settings", settings];
      return definition;
    },
  };
  return vscode.Disposable.from(
    changed,
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire()),
    lm.registerMcpServerDefinitionProvider("lsr.agents", provider),
  );
}
