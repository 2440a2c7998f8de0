"""From a red suite to green in VS Code. The toy model knows the answers."""

import json

import pytest
from playwright.sync_api import expect

from tests import library
from tests.e2e import vscode
from tests.waiting import until

pytestmark = pytest.mark.e2e

NEW_TEST = "from library import books\n\n\ndef test_shout():\n    assert books.shout('a') == 'A'\n"
# Stands in for the Python extension, which the Test Explorer's items come from.
EXPLORER = """const vscode = require("vscode");
exports.activate = () => {
  const controller = vscode.tests.createTestController("own", "Own");
  const uri = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, "tests/test_books.py");
  const item = controller.createTestItem("one", "test_long_books", uri);
  item.range = new vscode.Range(6, 0, 7, 0);
  controller.items.add(item);
};"""


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    folder = tmp_path_factory.mktemp("red-suite")
    workspace = library.copy_to(folder / "library")
    settings = vscode.with_toy(folder, bodies=["return text.upper()"], answers=library.ANSWERS)
    (explorer := folder / "extensions/tests.explorer-1.0.0").mkdir(parents=True)
    manifest = {"name": "explorer", "publisher": "tests", "version": "1.0.0", "main": "main.js"}
    manifest |= {"engines": {"vscode": "^1.91.0"}, "activationEvents": ["*"]}
    (explorer / "package.json").write_text(json.dumps(manifest))
    (explorer / "main.js").write_text(EXPLORER)
    with vscode.launch(folder, workspace, settings | {"files.refactoring.autoSave": False}) as made:
        yield made


def sources(window, changed=0):
    """Saved, once the changed files have their tabs."""
    expect(window.page.locator(".tab.dirty")).to_have_count(changed)
    window.command("File: Save All Files")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)
    return {path.name: path.read_text() for path in window.workspace.glob("library/*.py")}


def test_a_test_in_the_explorer_is_made_to_pass(window):
    window.open("tests/test_books.py", 1)
    window.page.locator(".activitybar .codicon-test-view-icon").wait_for()
    window.command("Testing: Focus on Test Explorer View")
    window.page.locator(".test-explorer .monaco-list-row", has_text="test_long").click(
        button="right"
    )
    window.page.get_by_role("menuitem", name="Make this test pass").click(delay=200)
    window.toast("passes with the new Book.is_long").get_by_text("Discard").click()
    expect(window.page.locator(".tab", has_text="LSR's changes")).to_have_count(0)
    window.command("View: Show Explorer")


def is_on_disk(window, text, name):
    until(
        lambda: window.page.wait_for_timeout(200) or text in (window.workspace / name).read_text()
    )


def test_all_stubs_end_in_one_preview_and_one_undo(window):
    window.open("library/shelf.py", 1)
    before = sources(window)
    window.page.locator(".explorer-item", has_text="library").first.click(button="right")
    window.page.get_by_role("menuitem", name="Generate all stubs").click(delay=200)
    toast = window.toast("7 of 7 functions pass")
    expect(window.page.locator(".multiDiffEditor")).to_contain_text("self.pages")
    expect(window.result("Book.is_long")).to_contain_text("passes 1 test")
    window.screenshot("all-stubs")
    toast.get_by_text("Accept all").click()
    window.status("LSR saved")
    assert library.is_green(window.workspace)
    window.press("Control+z")
    window.shows("NotImplementedError")
    assert sources(window, 3) == before


def test_a_body_and_an_answer_outlast_an_edit_a_restart_and_a_reload(window):
    window.open("library/books.py", 1)
    window.command("LSR: Generate all stubs")
    window.toast("1 of 1 function passes")
    window.open("library/books.py", 1)
    window.page.keyboard.type("# A comment.\n")
    window.press("Control+s")  # A reload just after a save may bring the file back as unsaved.
    is_on_disk(window, "# A comment.\n", "library/books.py")
    window.act_on("is_long gives", "Right")
    expect(window.result("should give")).to_contain_text("def test_is_long_with_")
    window.command("LSR: Restart the server")
    window.status("LSR has restarted")
    expect(window.result("Book.is_long")).to_contain_text("passes 2 tests")
    window.reload()
    window.command("LSR: Show results")
    expect(window.result("Book.is_long")).to_contain_text("passes 2 tests")
    window.act_on("Book.is_long", "Accept")
    is_on_disk(window, "def test_is_long_with_", "tests/test_books.py")
    is_on_disk(window, "self.pages > 500", "library/books.py")
    expect(window.result("Book.is_long")).to_have_count(0)


def test_a_missing_function_is_created_from_its_call(window):
    (window.workspace / "tests/test_new.py").write_text(NEW_TEST)
    window.open("tests/test_new.py", 5)
    window.command("Create the missing function")
    window.toast("1 of 1 function passes").get_by_text("Accept all").click()
    is_on_disk(window, "def shout(text):\n    return text.upper()\n", "library/books.py")
