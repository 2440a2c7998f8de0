"""Every name that the last release documented is still there. `surface.json` lists them."""

import argparse
import dataclasses
import inspect
import json
import typing
from pathlib import Path

import pytest

import lsr
from lsr.api import Clock, Code, load_settings
from lsr.api.setup import Finding, ModelEntry
from lsr.bench.variants import Variant
from lsr.cli.arguments import build_parser
from lsr.cli.main import main
from lsr.core.settings import REMOTE_KEY_VARIABLE
from lsr.lsp import messages
from lsr.lsp.server import Server
from lsr.reports.report import CommandReport, report_of_failure, summed_fields

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "surface.json").read_text())
# CHANGELOG.md gives the upgrade step for each.
NEW_DEFAULTS = {"confirm_timeout": 0, "lsr.confirmTimeout": 0}
NEW_DEFAULTS |= {"prompt_tokens": -1, "lsr.promptTokens": -1}


def missing(names, present):
    return set(names.split()) - set(present)


def expected_defaults(kind):
    return {name: NEW_DEFAULTS.get(name, value) for name, value in RELEASED[kind].items()}


def choices_of(owner, field):
    return typing.get_args(typing.get_type_hints(owner)[field])


@pytest.mark.parametrize(("command", "flags"), RELEASED["flags"].items())
def test_commands_and_flags(command, flags):
    parser = build_parser()
    for word in command.split():
        (commands,) = (a for a in parser._actions if isinstance(a, argparse._SubParsersAction))
        parser = commands.choices[word]
    present = [flag for action in parser._actions for flag in action.option_strings]
    assert not missing(flags, present)


def test_strategies_and_their_parameters():
    for strategy in RELEASED["strategies"].split():
        assert load_settings(None, pytest.fail, given={"strategy": strategy}).strategy == strategy
        assert Variant.parse(f"{strategy}:c=2:m=2:n=5:t=0.5:without=prune").strategy == strategy


@pytest.mark.parametrize("command", ["check", "generate", "status"])
def test_an_error_has_every_json_field(command, capsys):
    assert main([command, "absent.py::f", "--json"]) == 2
    fields = json.loads(capsys.readouterr().out)
    assert not missing(f"{RELEASED['json']['any']} {RELEASED['json'][command]}", fields)


def test_the_json_fields_of_each_list():
    verdict = lsr.Verdict((lsr.TestResult("t", "failed"),), not_run=(lsr.NotRun("u", "why"),))
    warnings = (lsr.BodyWarning("lint", 1, "so"),)
    review = lsr.Review((lsr.Example("f()", "1", "why", "f()"),))
    part = CommandReport("failed", verdict, "", {"imports": []}, warnings, review)
    fields = summed_fields(report_of_failure("failed", "", "check"), [part])
    assert fields["functions"] == [part.fields()]
    for name in ("tests", "not_run", "warnings", "examples"):
        (item,) = fields[name]
        assert not missing(RELEASED["json"][name], item)
    assert not missing(RELEASED["json"]["findings"], Finding.__annotations__)
    assert not missing(RELEASED["json"]["models"], ModelEntry.__annotations__)


def test_exit_statuses():
    for status, exit_status in RELEASED["exit statuses"].items():
        assert report_of_failure(status, "", "check").exit_status == exit_status


def test_a_config_file_with_every_setting(own_home):
    def loaded():
        return json.loads(json.dumps(dataclasses.asdict(load_settings(None, pytest.fail))))

    def changed(default):
        if isinstance(default, bool):
            return not default
        if isinstance(default, int | float):
            return default + 1
        return ["x"] if isinstance(default, list) else "x"

    assert expected_defaults("settings").items() <= loaded().items()
    values = {name: changed(default) for name, default in RELEASED["settings"].items()}
    values |= {"strategy": "beam", "backend": "cpu"}
    lines = (f"{name} = {json.dumps(value)}\n" for name, value in values.items())
    (own_home / "config.toml").write_text("".join(lines))
    assert values.items() <= loaded().items()
    for backend in RELEASED["backends"].split():
        assert load_settings(None, pytest.fail, given={"backend": backend}).backend == backend
    assert REMOTE_KEY_VARIABLE == "LSR_REMOTE_KEY"


def test_the_extensions_settings_and_commands():
    manifest = json.loads((HERE.parents[1] / "package.json").read_text())["contributes"]
    properties = manifest["configuration"]["properties"]
    defaults = {name: about["default"] for name, about in properties.items()}
    assert expected_defaults("editor settings").items() <= defaults.items()
    commands = [each["command"] for each in manifest["commands"]]
    assert not missing(RELEASED["editor commands"], commands)


def test_the_language_servers_commands_and_methods():
    registered = Server({}, Clock()).protocol.fm
    assert not missing(RELEASED["lsp"]["commands"], registered.commands)
    assert not missing(RELEASED["lsp"]["methods"], registered.features)
    assert not missing(RELEASED["lsp"]["statuses"], typing.get_args(messages.CommandStatus))
    assert not missing(RELEASED["lsp"]["states"], choices_of(messages.SearchProgress, "state"))


@pytest.mark.parametrize(("kind", "fields"), RELEASED["lsp"]["fields"].items())
def test_the_fields_of_the_language_servers_messages(kind, fields):
    assert not missing(fields, getattr(messages, kind).__annotations__)


@pytest.mark.parametrize(("name", "members"), RELEASED["python"]["names"].items())
def test_python_names(name, members):
    value = getattr(lsr, name)
    assert not missing(members, [*dir(value), *getattr(value, "__annotations__", ())])


@pytest.mark.parametrize(("call", "parameters"), RELEASED["python"]["parameters"].items())
def test_python_parameters(call, parameters):
    owner, method = call.split(".")
    signature = inspect.signature(getattr(getattr(lsr, owner), method))
    assert not missing(parameters, signature.parameters)


def test_python_values():
    values = RELEASED["python"]["values"]
    assert not missing(values["codes"], typing.get_args(Code))
    assert not missing(values["statuses"], choices_of(lsr.Result, "status"))
    assert not missing(values["outcomes"], choices_of(lsr.TestResult, "outcome"))
    assert not missing(values["modes"], choices_of(lsr.Client.generate, "mode"))
    assert not missing(values["answers"], choices_of(lsr.Search.answer, "answer"))
    assert set(values["phases"]) <= set(choices_of(lsr.Progress, "phase"))
    error = lsr.NoTestsError("cause", "remedy")
    assert (error.cause, error.remedy, error.code) == ("cause", "remedy", "no-tests")
    assert lsr.ModelMissingError.code == "no-model"
