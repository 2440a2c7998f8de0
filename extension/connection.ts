// Starts the language server on first use, and passes messages to and from it.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import {
  ErrorCodes,
  LanguageClient,
  type LanguageClientOptions,
  LSPErrorCodes,
  ResponseError,
  State,
  WorkDoneProgress,
} from "vscode-languageclient/node";
import { serverPython } from "./install";
import type {
  CommandResult,
  CommandTarget,
  ResultItem,
  ResultList,
  SearchProgress,
} from "./protocol";
import { environment, settingsFor } from "./settings";

// What a request ends with when the server is stopped or restarted meanwhile.
const STOPPED: number[] = [
  LSPErrorCodes.RequestCancelled,
  ErrorCodes.PendingResponseRejected,
  ErrorCodes.ConnectionInactive,
];

function asAQuietStop(error: unknown): CommandResult {
  if (error instanceof ResponseError && STOPPED.includes(error.code))
    return { status: "cancelled", message: "Cancelled." };
  throw error;
}

export class Connection implements vscode.Disposable {
  readonly log = vscode.window.createOutputChannel("LSR", { log: true });
  private readonly progress = new vscode.EventEmitter<SearchProgress | undefined>();
  /** Fires with `undefined` when the server stops. */
  readonly onProgress = this.progress.event;
  private readonly results = new vscode.EventEmitter<ResultItem[]>();
  /** Fires with none when the server stops. The next one brings them back. */
  readonly onResults = this.results.event;
  private readonly started = new vscode.EventEmitter<void>();
  readonly onStarted = this.started.event;
  /** Lenses and code actions name the server's commands; the extension adds its prompts to them. */
  onServerCommand: (name: string, target: CommandTarget) => Promise<void> = () => Promise.resolve();
  isShowingSearch: (document: vscode.TextDocument) => boolean = () => false;
  private starting: Promise<LanguageClient> | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {}

  client(): Promise<LanguageClient> {
    this.starting ??= this.start().catch((error: unknown) => {
      this.starting = undefined;
      this.log.error(String(error));
      const reason =
        error instanceof Error ? error.message.trim().split("\n").at(-1) : String(error);
      throw new Error(
        `LSR cannot start (${reason}). The LSR output has the details; run the command again to retry.`,
      );
    });
    return this.starting;
  }

  async execute(command: string, argument: object = {}): Promise<CommandResult> {
    const client = await this.running();
    return client
      .sendRequest<CommandResult>("workspace/executeCommand", { command, arguments: [argument] })
      .catch(asAQuietStop);
  }

  private async running(): Promise<LanguageClient> {
    const client = await this.client();
    if (client.state === State.Stopped) await this.stop();
    return this.client();
  }

  /** Without `progress`, the server's reports go nowhere, and not to a second status item. */
  async executeWithProgress(
    command: string,
    argument: object,
    progress?: vscode.Progress<{ message?: string }>,
    cancel?: vscode.CancellationToken,
  ): Promise<CommandResult> {
    const client = await this.running();
    const workDoneToken = randomUUID();
    const listeners = [
      client.onProgress(WorkDoneProgress.type, workDoneToken, ({ message }) =>
        progress?.report({ message }),
      ),
      cancel?.onCancellationRequested(() =>
        this.notify("window/workDoneProgress/cancel", { token: workDoneToken }),
      ),
    ];
    try {
      return await client.sendRequest("workspace/executeCommand", {
        command,
        arguments: [argument],
        workDoneToken,
      });
    } catch (error) {
      return asAQuietStop(error);
    } finally {
      for (const each of listeners) each?.dispose();
    }
  }

  async notify(method: string, params: object = {}): Promise<void> {
    const client = await this.starting?.catch(() => undefined);
    if (client?.isRunning()) await client.sendNotification(method, params);
  }

  private async start(): Promise<LanguageClient> {
    const command = await serverPython(this.context);
    // -I: neither the workspace nor PYTHONPATH may shadow the server's own imports.
    const server = { command, args: ["-I", "-m", "lsr", "serve"], options: { env: environment() } };
    const client = new LanguageClient("lsr", "LSR", server, this.options());
    client.registerFeature({
      fillClientCapabilities: (capabilities) => {
        capabilities.experimental = { lsr: true };
      },
      initialize: () => undefined,
      getState: () => ({ kind: "static" }),
      clear: () => undefined,
    });
    client.onNotification("lsr/progress", (progress: SearchProgress) =>
      this.progress.fire(progress),
    );
    client.onNotification("lsr/results", ({ results }: ResultList) => this.results.fire(results));
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Running) this.started.fire();
      if (newState !== State.Stopped) return;
      this.progress.fire(undefined);
      this.results.fire([]);
    });
    await client.start();
    return client;
  }

  private options(): LanguageClientOptions {
    return {
      documentSelector: [{ language: "python" }],
      outputChannel: this.log,
      connectionOptions: { maxRestartCount: 2 },
      middleware: {
        executeCommand: (name, [target]) => this.onServerCommand(name, target as CommandTarget),
        provideInlineCompletionItems: (document, position, context, token, next) =>
          this.isShowingSearch(document) ? [] : next(document, position, context, token),
        workspace: {
          configuration: ({ items }) =>
            Promise.all(
              items.map((item) =>
                settingsFor(item.scopeUri ? vscode.Uri.parse(item.scopeUri) : undefined),
              ),
            ),
        },
      },
    };
  }

  async stop(): Promise<void> {
    const client = await this.starting?.catch(() => undefined);
    this.starting = undefined;
    await client?.dispose().catch(() => undefined);
  }

  dispose() {
    for (const each of [this.progress, this.results, this.started]) each.dispose();
  }
}
