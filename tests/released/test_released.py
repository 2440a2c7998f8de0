"""What the last release offered keeps working. The files here were made by a release."""

import json
from pathlib import Path

from lsr.bench.results import append_run, read_runs
from lsr.cli.main import main
from tests.lsp.conftest import connect  # noqa: F401 - a fixture

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "surface.json").read_text())
JSON = RELEASED["json"]


def has(fields, names):
    return set(names.split()) <= set(getattr(fields, "_fields", fields))


def test_every_strategy_writes_and_fixes(doubling, model):
    model("return operator.mul(x, 2)")
    doubling.write({"m.py": "def f(x):\n    return x + 2\n"})
    for strategy in RELEASED["strategies"].split():
        for mode in ("generate", "fix"):
            # Confirming is the same for all of them, so each stops short of it.
            search = doubling.search(mode=mode, strategy=strategy)
            found = next((event for event in search if event.phase == "confirming"), None)
            assert found and found.program.imports == ("import operator",), (strategy, mode)
            search.cancel()
            search.wait()


def test_the_fields_of_generate(doubling, model):
    model("return x * 2")
    words = ["generate", "m.py::f", "--strategy", "beam", "--seed", "1", "--fix"]
    status, result = doubling.write({"m.py": "def f(x):\n    return x + 2\n"}).cli(*words)
    assert status == 0 and has(result, f"{JSON['any']} {JSON['generate']}")
    status, result = doubling.cli("generate", "m.py::f", "--show-prompt")
    assert status == 0 and has(result, f"{JSON['any']} {JSON['generate']} prompt")


def test_the_fields_of_doctor_and_model_list(doubling, capsys):
    _, result = doubling.cli("doctor")
    assert has(result, "ok findings") and has(result["findings"][0], JSON["findings"])
    assert main(["model", "list", "--json"]) == 0
    assert has(json.loads(capsys.readouterr().out)["models"][0], JSON["models"])


async def test_the_language_servers_answers_and_messages(connect):  # noqa: F811
    client = await connect("return x * 2", streams=True)
    assert has(client.capabilities.execute_command_provider.commands, RELEASED["lsp"]["commands"])
    for command, fields in {
        "check": "passed total notRun warnings",
        "tests": "name tests",
        "models": "models chosen configFile",
        "log": "logFile",
        "generate": "passed total notRun",
    }.items():
        assert has(await client.run(f"lsr.{command}"), f"status message {fields}")
    fields = RELEASED["lsp"]["fields"]
    assert has(client.updates[-1], fields["SearchProgress"])
    node = (await client.ask("lsr/tree")).nodes[-1]
    assert has(node, fields["TreeRow"])
    assert has(await client.ask("lsr/node", id=node.id), fields["NodeDetails"])


def test_a_results_file_gives_the_same_report(capsys):
    assert main(["bench", "report", str(HERE / "results.jsonl")]) == 0
    lines = zip(capsys.readouterr().out.split("\n"), (HERE / "report.md").read_text().split("\n"), strict=True)  # fmt: skip
    assert all(now.startswith(released) for now, released in lines)  # A table may gain a column.


def test_a_results_file_opens_whole_and_is_written_alike(tmp_path):
    old = HERE / "results.jsonl"
    new = tmp_path / "results.jsonl"
    for run in read_runs([old]):
        append_run(new, run)
    for old_line, new_line in zip(
        old.read_text().splitlines(), new.read_text().splitlines(), strict=True
    ):
        assert new_line.startswith(old_line.removesuffix("}"))
