import subprocess
import sys
from pathlib import Path

import pytest

from lsr.core.errors import LsrError
from lsr.core.layers import load_settings
from lsr.core.settings import Settings

ROOT = Path(__file__).parents[2]
USER_ONLY = (
    "python remote_url remote_model allow_network allow_read allow_write allow_env log_source"
)


def load(root, table):
    """The settings and the warnings, with this as the project's `[tool.lsr]`."""
    (root / "pyproject.toml").write_text(f"[tool.lsr]\n{table}\n")
    warnings = []
    return load_settings(root, warnings.append), warnings


def test_layers_apply_in_order(tmp_path, own_home):
    root = tmp_path.resolve()
    (own_home / "config.toml").write_text(
        f"budget = 1\nbatch = 1\nthreads = 1\n[workspace.'{root}']\nthreads = 3\nallow_network = true\n"
        "[workspace.'/elsewhere']\nallow_env = ['SECRET']\n"
    )
    expected = Settings(budget=1, batch=2, threads=3, allow_network=True)
    assert load(root, "batch = 2\nthreads = 2") == (expected, [])


@pytest.mark.parametrize("name", USER_ONLY.split())
def test_a_workspace_cannot_loosen_the_sandbox_or_choose_an_engine(tmp_path, name):
    value = {bool: "true", str: '"x"', tuple: '["/"]'}[type(getattr(Settings(), name))]
    settings, (warning,) = load(tmp_path, f"{name} = {value}")
    assert settings == Settings()
    assert name in warning and "config.toml" in warning


@pytest.mark.parametrize(
    "line",
    [
        "budget = -1",
        "budget = nan",
        "confirm_timeout = -1",
        "budget = true",
        "batch = 1.5",
        "strategy = 'x'",
        "nonsense = 1",
        "budget = ",
    ],
)
def test_a_bad_setting_warns_and_falls_back(tmp_path, line):
    settings, warnings = load(tmp_path, line)
    assert (settings, len(warnings)) == (Settings(), 1)


def test_the_editor_and_then_given_values_come_last(tmp_path, own_home):
    (own_home / "config.toml").write_text("budget = 1\nallow_env = ['A']\npython = 'mine'")
    editor = {"budget": 2, "testTimeout": 3, "python": ""}
    settings = load_settings(tmp_path, pytest.fail, editor, {"budget": 4, "allow_env": ["B"]})
    assert settings == Settings(budget=4, test_timeout=3, allow_env=("A", "B"), python="mine")
    for given in ({"budget": 0}, {"nonsense": 1}):
        with pytest.raises(LsrError, match=next(iter(given))):
            load_settings(given=given)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("budget = 5".encode("utf-16"), "config.toml is not UTF-8"),
        (b"budget = ", "config.toml cannot be read"),
    ],
)
def test_a_users_file_that_cannot_be_read_is_refused(own_home, config, cause):
    (own_home / "config.toml").write_bytes(config)
    with pytest.raises(LsrError, match=cause):
        load_settings()


@pytest.mark.slow
def test_the_manifest_the_docs_and_the_message_types_are_up_to_date():
    command = [sys.executable, ROOT / "scripts/generate.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
