"""One window for all of these, since starting it takes a while. The model is real."""

import re
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from tests.e2e import vscode
from tests.e2e.support import ROOT
from tests.waiting import until

pytestmark = pytest.mark.e2e

FILES = {
    "evens.py": "def count_even(numbers):\r\n    count = 0\r\n    for number in numbers:\r\n        if number % 2 == 1:\r\n            count += 1\r\n    return count",
    "merging.py": 'def merge(left, right):\n    """Merge two sorted lists with two indices and a while loop, step by step.\n\n    >>> merge([1, 4], [2, 3])\n    [1, 2, 3, 4]\n    """\n    pass\n',
    "riddle.py": 'def answer(n):\n    """Return the square of n."""\n    pass\n',
    "typing_here.py": "import math\n\n\ndef circle_area(radius):\n",
    "tests/test_evens.py": "from evens import count_even\ndef test_mixed(): assert count_even([1, 2, 4]) == 2\ndef test_none(): assert count_even([]) == 0\ndef test_odd(): assert count_even([3, 5, 7, 8]) == 1\n",
    "tests/test_riddle.py": "from riddle import answer\nSECRET = 7919 * 13\ndef test_square(): assert answer(3) == 9\ndef test_secret(): assert answer(4) == SECRET\n",
}


@pytest.fixture(scope="module")
def shared_window(tmp_path_factory, real_model):
    began = time.monotonic()
    folder = tmp_path_factory.mktemp("vscode")
    workspace = shutil.copytree(ROOT / "examples/shop", folder / "shop")
    for name, text in FILES.items():
        (workspace / name).write_bytes(text.encode())
    with vscode.launch(
        folder,
        workspace,
        {"lsr.model": str(real_model), "lsr.python": sys.executable, "lsr.suggestionDeadline": 5},
    ) as window:
        window.began = began
        yield window


@pytest.fixture
def window(shared_window, request):
    yield shared_window
    shared_window.screenshot(f"after-{request.node.name}")
    shared_window.press("Escape")


def test_from_installation_to_an_accepted_function_and_one_undo(window):
    original = (window.workspace / "shop/cart.py").read_text()
    window.open("shop/cart.py", 19)
    expect(window.page.locator(".codelens-decoration").first).to_contain_text("3 known tests")
    window.command("Generate function with LSR")
    window.toast("Cart.total passes 3 tests")
    expect(window.page.locator(".review-widget")).to_contain_text("no test has")
    window.command("Notifications: Clear All Notifications")
    window.ghost("return")
    window.screenshot("ghost-text")
    window.press("Tab")
    window.no_ghost()
    window.shows("NotImplementedError", visible=False)
    window.saved("shop/cart.py")
    pytest_run = [sys.executable, "-m", "pytest", "-q", "tests/test_cart.py"]
    assert subprocess.run(pytest_run, cwd=window.workspace).returncode == 0
    print(f"From installation to a passing function: {time.monotonic() - window.began:.0f} s")
    window.press("Control+z")
    assert window.saved("shop/cart.py") == original


def test_the_ghost_text_grows_line_by_line(window):
    # A task that cannot be done as asked in a line or two.
    window.open("merging.py", 2)
    window.command("Generate function with LSR")
    longer = "ghosts.filter((text, at) => text.startsWith(ghosts[at - 1] + '\\n'))"
    window.page.wait_for_function(f"() => {longer}.length >= 2")


def test_choosing_the_tests(window):
    window.open("riddle.py", 2)
    window.page.locator(".codelens-decoration a", has_text="2 known tests").click()
    window.page.locator(".quick-input-list .monaco-list-row", has_text="test_secret").click()
    window.page.locator(".quick-input-widget").get_by_role("button", name="OK").click()
    window.toast("answer passes 1 test")
    window.ghost("return")


def test_escape_cancels(window):
    window.open("riddle.py", 2)
    window.press("Control+k", "Control+g")
    window.ghost()
    window.press("Escape")
    window.no_ghost()
    expect(window.page.locator(".statusbar")).not_to_contain_text("LSR:")
    assert window.saved("riddle.py") == FILES["riddle.py"]


def test_check_then_fix(window):
    window.open("evens.py", 3)
    window.command("Run against workspace tests")
    window.toast("count_even passes 1 of 3 tests")
    expect(window.page.locator(".squiggly-warning").first).to_be_visible()
    window.command("Fix function with LSR")
    window.toast("count_even passes 3 tests")
    assert "return" not in window.ghost("%")
    window.screenshot("fix")
    window.press("Tab")
    window.shows("% 2 == 1", visible=False)
    fixed = window.saved("evens.py")
    assert "\n" not in fixed.replace("\r\n", "") and not fixed.endswith("\n")
    window.press("Control+z")
    assert window.saved("evens.py") == FILES["evens.py"]


def test_keep_searching_and_the_tree_view(window):
    settings = (window.workspace / "pyproject.toml").read_text()
    (window.workspace / "pyproject.toml").write_text(settings + "[tool.lsr]\nbudget = 8\n")
    window.open("riddle.py", 2)
    window.page.locator(".codelens-decoration a", has_text="Generate function with LSR").click()
    keep = window.toast("passes 1 of 2 tests").get_by_text("Keep searching")
    window.command("Show search tree")
    rows = window.page.locator(".panel .monaco-list-row")
    expect(rows.first).to_contain_text("reward")
    before = int(rows.first.get_attribute("aria-setsize"))
    keep.click()
    window.status("s left")
    window.toast("passes 1 of 2 tests")
    assert int(rows.first.get_attribute("aria-setsize")) > before
    window.command("Notifications: Clear All Notifications")
    row = rows.filter(has_text="reward 0.50").first
    row.click()
    expect(window.page.locator(".editor-group-container").nth(1)).to_contain_text("test_secret")
    row.get_by_label("Take this program").click()
    window.ghost("return")
    window.screenshot("search-tree")
    window.command("View: Close Editors in Other Groups")
    window.command("View: Toggle Panel Visibility")


def test_a_suggestion_while_typing(window):
    window.open("typing_here.py", 5)
    window.page.keyboard.type("    return math.pi *", delay=60)
    window.ghost("radius")
    window.screenshot("suggestion")
    window.press("Tab")
    assert "radius" in window.saved("typing_here.py").partition("math.pi *")[2]


def test_the_walkthrough_ends_on_a_solved_example_and_the_doctor_reports(window):
    window.command("Notifications: Clear All Notifications")
    window.command("LSR: Open the example")
    lens = window.page.locator(".codelens-decoration", has_text="3 known tests").first
    lens.get_by_text("Generate function with LSR").click()
    window.toast("count_words passes 3 tests")
    window.ghost("return")
    window.command("LSR: Cancel search")
    report = window.page.locator(".panel .view-lines")

    def reports_the_speed():  # Not while the search for other passing bodies has the model.
        window.command("LSR: Doctor")
        window.page.wait_for_timeout(8000)
        return re.search(r"tokens\sper\ssecond", report.inner_text())

    assert any(reports_the_speed() for _ in range(8))


def test_a_model_is_offered_with_its_size_and_licence_and_downloaded(window):
    window.command("LSR: Choose a model")
    row = window.page.locator(".quick-input-list .monaco-list-row", has_text="smollm2-135m")
    expect(row).to_contain_text("0.3 GB download · Apache-2.0")
    window.screenshot("models")
    row.click()
    window.toast("Downloading smollm2-135m")
    settings = window.workspace.parent / "data/User/settings.json"
    until(lambda: window.page.wait_for_timeout(500) or "smollm2-135m" in settings.read_text())
    assert list(window.workspace.parent.glob("home/**/smollm2-135m/*.gguf"))
