"""What the last release offered keeps working. The files here were made by that release."""

import argparse
import dataclasses
import json
from pathlib import Path

import pytest

from lsr.bench.runner import Variant
from lsr.cli.main import build_parser, main
from lsr.core.layers import load_settings
from tests.bench.tiny_set import bench, write_tasks
from tests.lsp.conftest import connect  # noqa: F401 - a fixture

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "surface.json").read_text())
CHECK = "status passed total tests message"


def has(fields, names):
    return set(names.split()) <= set(getattr(fields, "_fields", fields))


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_commands_and_flags(command):
    parser = build_parser()
    for word in command.split():
        (choices,) = (
            a.choices for a in parser._actions if isinstance(a, argparse._SubParsersAction)
        )
        parser = choices[word]
    assert has(
        [flag for a in parser._actions for flag in a.option_strings], RELEASED["flags"][command]
    )


@pytest.mark.parametrize("strategy", RELEASED["strategies"].split())
@pytest.mark.parametrize("fix", [[], ["--fix"]])
def test_strategies_and_the_fields_of_generate(doubling, model, strategy, fix):
    model("return operator.mul(x, 2)")
    doubling.write({"m.py": "def f(x):\n    return x + 2\n"})
    status, result = doubling.cli(
        "generate", "m.py::f", "--strategy", strategy, "--seed", "1", *fix
    )
    assert has(result, f"{CHECK} body imports candidates tokens seconds")
    assert (status, result["status"], result["imports"]) == (0, "passed", ["import operator"])
    assert Variant.parse(f"{strategy}:c=2:m=2:n=5:t=0.5:without=prune+merge").strategy == strategy


def test_the_fields_of_check_doctor_and_model_list(doubling, capsys):
    status, result = doubling.cli("check", "m.py::f")
    assert status == 1 and has(result, CHECK) and has(result["tests"][0], "id outcome message")
    result = doubling.cli("doctor")[1]
    assert has(result, "ok findings") and has(result["findings"][0], "topic level detail")
    assert main(["model", "list", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)["models"][0]
    assert has(listed, "name gigabytes downloadGigabytes licence downloaded default recommended")


def test_a_config_file_with_every_setting(own_home):
    def loaded():
        return json.loads(json.dumps(dataclasses.asdict(load_settings(None, pytest.fail))))

    assert RELEASED["settings"].items() <= loaded().items()
    others = {bool: lambda value: not value, list: lambda _: ["x"], str: lambda _: "x"}
    values = {k: others.get(type(v), lambda v: v + 1)(v) for k, v in RELEASED["settings"].items()}
    values |= {"strategy": "beam", "backend": "cpu"}
    lines = (f"{name} = {json.dumps(value)}\n" for name, value in values.items())
    (own_home / "config.toml").write_text("".join(lines))
    assert values.items() <= loaded().items()


def test_the_extensions_settings_and_commands():
    manifest = json.loads((HERE.parents[1] / "package.json").read_text())["contributes"]
    defaults = {k: v["default"] for k, v in manifest["configuration"]["properties"].items()}
    assert RELEASED["editor settings"].items() <= defaults.items()
    assert has([each["command"] for each in manifest["commands"]], RELEASED["editor commands"])


async def test_the_language_servers_commands_and_messages(connect):  # noqa: F811
    client = await connect("return x * 2", streams=True)
    commands = "generate fix draft resume check tests models pull gpu doctor"
    assert has(
        [each[4:] for each in client.capabilities.execute_command_provider.commands], commands
    )
    for command, fields in {
        "check": "passed total",
        "tests": "name tests",
        "models": "models chosen configFile",
        "generate": "passed total",
    }.items():
        assert has(await client.run(f"lsr.{command}"), f"status message {fields}")
    progress = "uri version name state label verified passed total candidates secondsLeft edits"
    assert has(client.updates[-1], progress)
    node = (await client.ask("lsr/tree")).nodes[-1]
    assert has(node, "id parent line reward visits refinedFrom cut best writing")
    assert has(await client.ask("lsr/node", id=node.id), "program summary canTake tests")


def test_a_results_file_gives_the_same_report(capsys):
    assert main(["bench", "report", str(HERE / "results.jsonl")]) == 0
    assert capsys.readouterr().out == (HERE / "report.md").read_text()


def test_new_results_have_every_field_of_the_old(tmp_path, model):
    model("return x * 2")
    bench(write_tasks(tmp_path), "new", "--strategy", "lsr", "--limit", "1")
    old, new = (
        json.loads(path.read_text().partition("\n")[0])
        for path in (HERE / "results.jsonl", tmp_path / "new")
    )
    assert all(type(new[name]) is type(value) for name, value in old.items())
    assert new["version"] == old["version"]
