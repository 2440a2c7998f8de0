// Makes the server's private environment from the wheels and the uv that the VSIX carries.
import { execFile } from "node:child_process";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { environment } from "./settings";

const windows = process.platform === "win32";
const WEEK = 7 * 24 * 3600 * 1000;

interface Manifest {
  id: string;
  pythons: [string, ...string[]];
}

const pythonIn = (folder: string) =>
  path.join(folder, windows ? "Scripts/python.exe" : "bin/python");
const exists = (file: string) =>
  fs.access(file).then(
    () => true,
    () => false,
  );

/** The interpreter that runs the server, installed first if need be. */
export async function serverPython(context: vscode.ExtensionContext): Promise<string> {
  const chosen = vscode.workspace.getConfiguration("lsr").get<string>("serverPython");
  if (chosen) return chosen;
  const bundle = context.asAbsolutePath("bundle");
  const manifest = JSON.parse(
    await fs.readFile(path.join(bundle, "manifest.json"), "utf8"),
  ) as Manifest;
  const storage = context.globalStorageUri.fsPath;
  const target = path.join(storage, `server-${manifest.id}`);
  if (!(await exists(pythonIn(target)))) {
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "Setting up LSR" },
      (progress) => install(bundle, manifest, target, (message) => progress.report({ message })),
    );
  }
  await fs.utimes(target, new Date(), new Date());
  void removeUnused(storage);
  return pythonIn(target);
}

async function install(
  bundle: string,
  manifest: Manifest,
  target: string,
  report: (message: string) => void,
) {
  const storage = path.dirname(target);
  await fs.mkdir(storage, { recursive: true });
  const program = path.join(bundle, windows ? "uv.exe" : "uv");
  await fs.chmod(program, 0o755).catch(() => undefined);
  const env = { ...environment(), UV_PYTHON_INSTALL_DIR: path.join(storage, "python") };
  const uv = (...words: string[]) =>
    promisify(execFile)(program, ["--no-config", "--no-cache", ...words], { cwd: storage, env });

  // Built aside and then renamed, so that an interrupted set-up never looks finished.
  const staging = await fs.mkdtemp(path.join(storage, "server-staging-"));
  try {
    report("making a private Python environment");
    const create = (python: string, ...words: string[]) =>
      uv("venv", "--no-project", "--relocatable", "--python", python, staging, ...words);
    for (const python of manifest.pythons) {
      if (await create(python, "--offline").catch(() => false)) break;
    }
    if (!(await exists(pythonIn(staging)))) {
      const question =
        "LSR needs Python 3.11 or later for itself, and found none. Download one (about 35 MB)?";
      if (!(await vscode.window.showInformationMessage(question, "Download Python"))) {
        throw new Error("Python 3.11 or later is not installed");
      }
      report("downloading Python");
      await create(manifest.pythons[0]);
    }
    report("installing the server");
    const from = ["--offline", "--no-index", "--find-links", path.join(bundle, "wheels")];
    await uv("pip", "install", ...from, "--python", pythonIn(staging), "lsr-mcts[mcp]", "pip");
    // Another window may have finished first.
    if (await exists(pythonIn(target))) return;
    await fs.rm(target, { recursive: true, force: true });
    await fs.rename(staging, target);
  } finally {
    await fs.rm(staging, { recursive: true, force: true });
  }
}

/** A window that has not been reloaded may still run the previous version's environment. */
async function removeUnused(storage: string) {
  for (const name of await fs.readdir(storage)) {
    const folder = path.join(storage, name);
    if (name.startsWith("server-") && Date.now() - (await fs.stat(folder)).mtimeMs > 4 * WEEK) {
      await fs.rm(folder, { recursive: true, force: true });
    }
  }
}
