"""What a benchmark does around a search: it starts cold, finds exercises, and scores a body."""

from dataclasses import dataclass
from pathlib import Path

from lsr.core.cancel import NEVER
from lsr.core.settings import Settings
from lsr.core.verdict import Attempt, Program
from lsr.judge.recorded import digest_of, recorded_attempt
from lsr.review.examples.calls import Call
from lsr.review.examples.trials import Trials
from lsr.session.checking import suite_for
from lsr.session.resources import Resources
from lsr.session.target import Target, basis_of, function_of
from lsr.source.edit import module_with
from lsr.source.function import Function
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index


@dataclass(frozen=True)
class DocumentedFunction:
    path: Path
    name: str
    body: str


@dataclass(frozen=True)
class RecordingUse:
    """How many tokens or verdicts a recording was asked for, and how many it lacked."""

    kind: str
    asked: int
    missed: int


def documented_functions(root: Path, path: Path) -> list[DocumentedFunction]:
    index = Index(Workspace(root))
    found = []
    for file in index.code_files:
        if not file.is_relative_to(path):
            continue
        module = index.workspace.module(file)
        if module is None:
            continue
        for function in filter(_is_fit_for_an_exercise, module.functions):
            found.append(DocumentedFunction(file, function.qualname, function.body))
    return found


def _is_fit_for_an_exercise(function: Function) -> bool:
    if function.is_stub or function.is_nested:
        return False
    return bool(function.docstring) and len(function.namesakes) == 1


def file_with_body(target: Target, body: str) -> str:
    text, _ = module_with(function_of(target, {}), Program(body))
    return text


def forget_the_last_search(resources: Resources, settings: Settings) -> None:
    resources.models.get(settings).forget()
    resources.search_suites.drop_if_spoilt()


def fails_chosen_tests(resources: Resources, target: Target, body: str) -> bool:
    verdict = suite_for(resources, target, NEVER).check(Program(body))
    return bool(verdict.failures)


def outcome_of(resources: Resources, target: Target, call: str) -> str:
    suite = suite_for(resources, target, NEVER)
    trials = Trials(suite, Program(suite.function.body))
    return trials.alone(Call((), call)).get("literal", "")


def passes(resources: Resources, target: Target, program: Program) -> bool:
    def run() -> Attempt:
        return Attempt(program, suite_for(resources, target, NEVER).check(program))

    if resources.recording is None:
        return run().verdict.is_pass
    digest = digest_of(basis_of(target, {}), function_of(target, {}))
    attempt = recorded_attempt(resources.recording, (digest, "check", program), run)
    return attempt.verdict.is_pass


def uses_of_the_recording(resources: Resources) -> list[RecordingUse]:
    recording = resources.recording
    if recording is None:
        return []
    return [
        RecordingUse(kind, asked, recording.missed[kind]) for kind, asked in recording.asked.items()
    ]
