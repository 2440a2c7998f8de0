"""Reviewing a pass in VS Code, and not losing it. The toy model knows a wrong body and a right one."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.e2e import vscode
from tests.waiting import until

pytestmark = pytest.mark.e2e

STUB = 'def slugify(title: str) -> str:\n    """Lower-case words, joined by single hyphens."""\n    raise NotImplementedError\n'
TEST = 'from slugs import slugify\n\n\ndef test_two_words():\n    assert slugify("Red Fox") == "red-fox"\n'
LONG = (
    "def total(n):\n    t = 0\n"
    + "    t += n\n" * 7
    + "    t += 2  # the fee\n"
    + "    t -= n\n" * 7
    + "    return t\n"
)
FILES = {
    "slugs.py": STUB,
    "test_slugs.py": TEST,
    "fees.py": LONG,
    "test_fees.py": "from fees import total\ndef test_it(): assert total(5) == 3\n",
    "last.py": "def half(n):\n    raise NotImplementedError",
    "test_last.py": "from last import half\ndef test_it(): assert half(4) == 2\n",
    "notes.txt": "Something else.\n",
}
ANSWERS = {
    "half": ["return n // 2"],
    "slugify": ['return title.lower().replace(" ", "-")', 'return "-".join(re.findall("[a-z]+", title.lower()))'],
    "total": ["\n".join(line[4:] for line in LONG.replace("2  # the fee", "3").split("\n")[1:])],
}  # fmt: skip
ACCEPT_WORD = [{"key": "f7", "command": "editor.action.inlineSuggest.acceptNextWord"}]


@pytest.fixture(scope="module")
def shared_window(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    (workspace := folder / "blog").mkdir()
    for name, text in FILES.items():
        (workspace / name).write_text(text)
    settings = vscode.with_toy(folder, bodies=[], answers=ANSWERS)
    settings |= {"workbench.colorTheme": "Default Dark Modern", "lsr.suggestions": False}
    with vscode.launch(folder, workspace, settings, ACCEPT_WORD) as window:
        yield window


@pytest.fixture
def window(shared_window, request):
    yield shared_window
    shared_window.screenshot(f"after-{request.node.name}")
    shared_window.command("LSR: Cancel search")
    shared_window.command("File: Save All Files")
    shared_window.command("View: Close All Editors")
    for name, text in FILES.items():
        (shared_window.workspace / name).write_text(text)


def label(window):
    return window.page.locator(".codelens-decoration", has_text="LSR:")


def generated(window):
    window.open("slugs.py", 2)
    window.command("Generate function with LSR")
    expect(label(window)).to_contain_text("passes 1 test")
    window.ghost("return")
    return window.page.locator(".review-widget")


def test_a_wrong_example_leads_to_a_new_body_and_a_saved_test(window):
    review = generated(window)
    expect(review).to_contain_text("another passing body")
    window.command("Notifications: Clear All Notifications")
    window.ghost("replace")
    window.screenshot("review")
    row = review.locator("p", has_text="another passing body").first
    row.get_by_text("Wrong").click()
    box = window.page.locator(".quick-input-box input")
    box.fill("two words")
    window.press("Enter")
    expect(window.page.locator(".quick-input-title")).to_contain_text("not a Python expression")
    expect(box).to_have_value("two words")
    box.fill("")
    window.page.locator(".quick-input-list .monaco-list-row", has_text="as another").click()
    expect(label(window)).to_contain_text("passes 2 tests")
    window.ghost("findall")
    expect(review).to_contain_text("Accept, with 1 new test")
    expect(review).to_contain_text("test_slugify_with_")
    expect(review).not_to_contain_text("before the last change")
    window.screenshot("review-answered")
    window.press("Control+k", "y")
    expect(label(window)).to_contain_text("passes 3 tests")
    window.ghost("findall")
    tests = window.workspace / "test_slugs.py"
    assert tests.read_text() == TEST
    window.press("Tab")
    until(lambda: window.page.wait_for_timeout(200) or tests.read_text().count("def test_") == 3)
    assert window.saved("slugs.py").startswith("import re\n\n\ndef slugify")
    command = [sys.executable, "-m", "pytest", "-q", "test_slugs.py"]
    assert "3 passed" in subprocess.check_output(command, cwd=window.workspace, text=True)


def test_a_result_survives_a_preview_tab_and_the_palette(window):
    files = window.page.locator(".explorer-item")
    files.get_by_text("slugs.py", exact=True).click()
    window.page.locator(".codelens-decoration a", has_text="Generate function with LSR").click()
    window.ghost("return")
    files.get_by_text("notes.txt").click()
    window.shows("Something else")
    window.page.locator(".tab", has_text="slugs.py").click()
    window.ghost("return")
    window.press("F1")
    expect(window.page.locator(".quick-input-widget")).to_be_visible()
    window.page.wait_for_timeout(600)
    window.press("Escape")
    window.page.wait_for_timeout(600)
    window.ghost("return")
    window.press("Tab")
    window.shows("NotImplementedError", visible=False)
    assert "title.lower()" in window.saved("slugs.py")


def test_a_stale_label_in_a_narrow_editor(window):
    review = generated(window)
    window.page.set_viewport_size({"width": 720, "height": 680})
    expect(review).to_contain_text("gives")
    window.command("Notifications: Clear All Notifications")
    window.ghost("return")
    window.screenshot("review-narrow")
    expect(label(window)).to_be_in_viewport(ratio=1)
    slow = "\n\ndef test_more():\n    import time; time.sleep(3)\n    assert slugify('a') == 'b'\n"
    (window.workspace / "test_slugs.py").write_text(TEST + slow)
    expect(label(window)).to_contain_text("before the last change")
    expect(review).to_contain_text("before the last change")
    expect(label(window)).to_have_text(re.compile(r"passes\s1\sof\s2\stests$"))
    window.page.set_viewport_size({"width": 1180, "height": 680})


def test_escape_leaves_multi_cursor_mode_and_accept_word_takes_the_whole_body(window):
    generated(window)
    window.press("Control+Shift+ArrowUp")
    window.status("2 selections")
    window.press("Escape")
    window.page.wait_for_timeout(600)
    window.ghost("return")
    window.press("F7")
    window.shows("NotImplementedError", visible=False)
    assert re.fullmatch(r'(?s).*"""\n    return [^\n]*\n', window.saved("slugs.py"))


def test_a_fix_shows_its_one_line_and_a_persons_body_gets_examples(window):
    window.open("fees.py", 2)
    window.command("Fix function with LSR")
    expect(label(window)).to_contain_text("passes 1 test")
    assert window.ghost().strip() == "t += 3  # the fee"
    window.press("Tab")
    window.shows("t += 2", visible=False)
    assert window.saved("fees.py") == LONG.replace("2  #", "3  #")
    window.command("Show what the tests leave open")
    expect(window.page.locator(".review-widget")).to_contain_text("total(0) gives 3")


def test_at_the_end_of_a_file_the_examples_come_below_both_bodies(window):
    window.open("last.py", 1)
    window.command("Generate function with LSR")
    review = window.page.locator(".review-widget")
    expect(review).to_contain_text("gives")
    window.ghost("n // 2")
    new = window.page.locator(".suggest-preview-text").first
    until(lambda: new.bounding_box()["y"] < review.bounding_box()["y"])
    window.screenshot("review-last-line")
    window.press("Tab")
    window.shows("NotImplementedError", visible=False)
    assert window.saved("last.py") == "def half(n):\n    return n // 2"


def test_the_server_restarts_and_the_walkthrough_ticks(window):
    window.command("LSR: Restart the server")
    window.status("LSR has restarted")
    generated(window)
    window.command("Welcome: Open Walkthrough...")
    window.pick("LSR", "Get started with LSR")
    for step in ("Download a model", "Generate a function"):
        row = window.page.locator(".getting-started-step", has_text=step)
        expect(row.locator(".codicon.complete")).to_have_count(1)
