"""The extension offers `lsr mcp` to VS Code's agents."""

import shutil
import sys

import pytest
from playwright.sync_api import expect

from tests.e2e import vscode
from tests.e2e.support import ROOT

pytestmark = pytest.mark.e2e


def test_the_editor_starts_the_server_and_finds_its_tools(tmp_path):
    workspace = shutil.copytree(ROOT / "examples/shop", tmp_path / "shop")
    settings = {"chat.disableAIFeatures": False, "lsr.python": sys.executable}
    with vscode.launch(tmp_path, workspace, settings) as window:
        window.open("shop/cart.py", 19)
        expect(window.page.locator(".codelens-decoration").first).to_contain_text("known tests")
        window.command("MCP: List Servers")
        window.pick("LSR", "LSR")
        window.pick("Start", "Start Server")
        expect(window.page.locator(".panel .view-lines")).to_contain_text("Discovered 3 tools")
        window.screenshot("mcp")
