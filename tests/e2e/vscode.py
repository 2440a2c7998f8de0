"""Real VS Code (code-server) in Chromium, with the built VSIX installed."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import urllib.parse
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect, sync_playwright

from tests.e2e.support import ROOT, SCREENSHOTS, free_port, program, service

TIMEOUT = int(os.environ.get("LSR_E2E_MILLISECONDS", 120_000))
_QUIET = "gpu quic background-networking component-update sync".split()
_GHOST = ".ghost-text-decoration, .ghost-text-decoration-preview, .suggest-preview-text .view-line"
# Records every ghost text that is drawn, however briefly.
_RECORDER = """selector => {
    window.ghost = () => [...document.querySelectorAll(selector)]
        .filter(each => !each.parentElement.closest(selector))
        .map(each => each.textContent.replaceAll("\\u00a0", " ")).filter(Boolean).join("\\n");
    window.ghosts = [];
    new MutationObserver(() => {
        if (ghost() && ghost() !== ghosts.at(-1)) ghosts.push(ghost());
    }).observe(document.body, {childList: true, subtree: true, characterData: true});
}"""


class Window:
    def __init__(self, page, workspace):
        self.page = page
        self.workspace = workspace

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def pick(self, typed, row, timeout=None):
        self.page.locator(".quick-input-box input").fill(typed, timeout=timeout)
        rows = self.page.locator(".quick-input-list .monaco-list-row", has_text=row)
        rows.first.click(timeout=timeout)

    def palette(self, typed, row):
        """A view that opens late takes the focus and so closes the palette, which gets more tries."""
        for _ in range(2):
            with contextlib.suppress(PlaywrightTimeoutError):
                self.press("F1")
                return self.pick(typed, row, timeout=10_000)
            if self.page.locator(".quick-input-widget").is_visible():
                self.press("Escape")  # An open palette never lists a command that came later.
        self.press("F1")
        return self.pick(typed, row)

    def command(self, title):
        self.palette(f">{title}", title)

    def open(self, name, line):
        self.command("Notifications: Clear All Notifications")
        self.palette(f"{name}:{line}", Path(name).name)
        expect(self.page.locator(".editor-group-container.active .tab.active")).to_contain_text(
            Path(name).name
        )
        self.status(f"Ln {line},")
        self.page.evaluate("ghosts.length = 0")

    def status(self, text):
        expect(self.page.locator(".statusbar")).to_contain_text(text)

    def toast(self, text):
        found = self.page.locator(".notification-toast", has_text=text)
        expect(found).to_be_visible()
        return found

    def ghost(self, containing=""):
        self.page.wait_for_function("text => ghost() && ghost().includes(text)", arg=containing)
        return self.page.evaluate("ghost()")

    def no_ghost(self):
        self.page.wait_for_function("() => !ghost()")

    def shows(self, text, *, visible=True):
        lines = expect(self.page.locator(".editor-group-container.active .view-lines").first)
        (lines.to_contain_text if visible else lines.not_to_contain_text)(text)

    def saved(self, name):
        self.press("Control+s")
        expect(self.page.locator(".tab.active.dirty")).to_have_count(0)
        return (self.workspace / name).read_bytes().decode()

    def result(self, text):
        """The first row of the results view that has this text."""
        return self.page.locator(".panel .monaco-list-row", has_text=text).first

    def act_on(self, text, action):
        """Once the view is at rest: VS Code drops a click on a row that it is redrawing."""
        view = self.page.locator(".panel .monaco-list:visible").first
        before = None
        while before != (before := view.inner_text()):
            expect(view).not_to_contain_text(re.compile("testing…|before (the last|your answer)"))
            self.page.wait_for_timeout(1000)
        row = self.result(text)
        row.hover()
        row.get_by_label(action, exact=False).first.click()

    def reload(self):
        self.page.reload()
        self.page.locator(".explorer-folders-view .monaco-list-row").first.wait_for()
        self.page.evaluate(_RECORDER, _GHOST)

    def screenshot(self, name):
        SCREENSHOTS.mkdir(exist_ok=True)
        self.page.screenshot(path=SCREENSHOTS / f"{name}.png", animations="disabled")


def with_toy(folder, **toy):
    """Settings under which the extension starts the real server with a toy model."""
    words = shlex.join([sys.executable, "-m", "tests.lsp.toy_server", json.dumps(toy)])
    setting_up = f"export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1; cd {shlex.quote(str(ROOT))}"
    (server := folder / "server").write_text(f"#!/bin/sh\n{setting_up} && exec {words}\n")
    server.chmod(0o755)
    return {"lsr.serverPython": str(server), "lsr.python": sys.executable}


@contextlib.contextmanager
def launch(folder, workspace, settings, keys=()):
    """With an empty home folder, and only Python and a few basic tools on PATH: no compiler."""
    (vsix,) = (ROOT / "dist").glob("*.vsix")
    code = Path(program("code-server"))
    for name in ("home", "bin", "data/User", "data/Machine"):
        (folder / name).mkdir(parents=True)
    (folder / "bin/python3").symlink_to(Path(sys.executable).resolve())
    for tool in filter(
        None, map(shutil.which, "sh bash env dirname readlink realpath uname bwrap".split())
    ):
        (folder / "bin" / Path(tool).name).symlink_to(tool)
    (folder / "bin/node").symlink_to(code.with_name("node"))
    environment = {
        "HOME": str(folder / "home"),
        "PATH": str(folder / "bin"),
        "EXTENSIONS_GALLERY": "{}",
    }
    # What a download needs to get through this machine's network.
    environment |= {
        k: v for k, v in os.environ.items() if re.match("(?i)HF_HUB_|SSL_|.*_proxy$", k)
    }
    quiet = {
        "workbench.startupEditor": "none",
        "chat.disableAIFeatures": True,
        "workbench.secondarySideBar.defaultVisibility": "hidden",
        "workbench.welcomePage.walkthroughs.openOnInstall": False,
        "extensions.ignoreRecommendations": True,
        "editor.minimap.enabled": False,
        "files.autoSave": "off",
    }
    (folder / "data/User/settings.json").write_text(json.dumps(quiet | settings))
    server = {key: value for key, value in settings.items() if key == "lsr.serverPython"}
    (folder / "data/Machine/settings.json").write_text(json.dumps(server))
    (folder / "data/User/keybindings.json").write_text(json.dumps(keys))
    base = [code, "--user-data-dir", folder / "data", "--extensions-dir", folder / "extensions"]
    subprocess.run([*base, "--install-extension", vsix], env=environment, check=True)
    address = f"127.0.0.1:{free_port()}"
    flags = [
        "--auth",
        "none",
        "--disable-telemetry",
        "--disable-update-check",
        "--disable-workspace-trust",
    ]
    expect.set_options(timeout=TIMEOUT)
    with (
        service(
            [*base, "--bind-addr", address, *flags], f"http://{address}/healthz", env=environment
        ),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(
            executable_path=program("chromium"),
            args=["--no-first-run", *(f"--disable-{each}" for each in _QUIET)],
        )
        page = browser.new_page(viewport={"width": 1180, "height": 680})
        page.set_default_timeout(TIMEOUT)
        page.goto(f"http://{address}/?{urllib.parse.urlencode({'folder': workspace})}")
        page.locator(".explorer-folders-view .monaco-list-row").first.wait_for()
        page.evaluate(_RECORDER, _GHOST)
        yield Window(page, workspace)
        browser.close()
