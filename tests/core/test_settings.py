import dataclasses
import json
import re
from pathlib import Path

import pytest

from lsr.core.settings import STRATEGIES, USER_ONLY, Settings, load_settings, overridden

ROOT = Path(__file__).parents[2]


def load(project):
    warnings = []
    return load_settings(project.root, warnings.append), warnings


def test_layers_apply_in_order(project, own_home):
    (own_home / "config.toml").write_text(
        f"budget = 1\nbatch = 1\nthreads = 1\n[workspace.'{project.root}']\nthreads = 3\nallow_network = true\n"
        "[workspace.'/elsewhere']\nallow_env = ['SECRET']\n"
    )
    project.write({"pyproject.toml": "[tool.lsr]\nbatch = 2\nthreads = 2\n"})
    assert load(project) == (Settings(budget=1, batch=2, threads=3, allow_network=True), [])


@pytest.mark.parametrize("name", sorted(USER_ONLY))
def test_a_workspace_cannot_loosen_the_sandbox_or_choose_an_engine(project, name):
    value = {bool: "true", str: '"x"', tuple: '["/"]'}[type(getattr(Settings(), name))]
    settings, (warning,) = load(
        project.write({"pyproject.toml": f"[tool.lsr]\n{name} = {value}\n"})
    )
    assert settings == Settings()
    assert name in warning and "config.toml" in warning


@pytest.mark.parametrize(
    "line",
    [
        "budget = -1",
        "budget = nan",
        "budget = true",
        "batch = 1.5",
        "strategy = 'x'",
        "nonsense = 1",
        "budget = ",
    ],
)
def test_a_bad_setting_warns_and_falls_back(project, line):
    settings, warnings = load(project.write({"pyproject.toml": f"[tool.lsr]\n{line}\n"}))
    assert (settings, len(warnings)) == (Settings(), 1)


def test_the_extension_and_the_docs_list_the_real_settings():
    declared = json.loads((ROOT / "package.json").read_text())["contributes"]["configuration"][
        "properties"
    ]
    defaults = {
        key[4:]: each["default"] for key, each in declared.items() if key != "lsr.serverPython"
    }
    assert overridden(Settings(), defaults, "package.json", pytest.fail) == Settings()
    assert declared["lsr.strategy"]["enum"] == list(STRATEGIES)
    documented = set(
        re.findall(r"^\| `([a-z_]+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    )
    assert documented == {field.name for field in dataclasses.fields(Settings)}
