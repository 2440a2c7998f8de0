"""Which of the tests' cases to show the model, and in what order."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from lsr.core.verdict import Case
from lsr.judge.run.suite import Suite
from lsr.prompt.inlining import MOST_CASES, concrete_cases
from lsr.source.function import Def, Function
from lsr.workspace.outline import names_in
from lsr_sandbox.messages import CaseRecord

CasesByTest = Mapping[str, Sequence[Case]]

_MOST_TESTS = 100
_MOST_EXCERPTS = 200
_MOST_FAILING = 2
# Only so many can be shown, and so only these are worth choosing for variety.
_VARIED = 25
# An excerpt is worth its new features, up to this many, divided by its length plus the overhead.
_MOST_NEW_FEATURES = 4
_OVERHEAD = 80
_RAISES = re.compile(r"(?s)(?!assert ).*? raises ([\w.]+(\(.*\))?|\([\w., ]+\))")
_STRING = r"'[^'\n]*'|\"[^\"\n]*\""


def excerpts(
    tests: Mapping[str, Def],
    function: Function,
    cases: Sequence[CaseRecord] = (),
    failing: Collection[str] = (),
    seen: CasesByTest | None = None,
) -> list[str]:
    """Best first: what fails, direct calls, and cases that are unlike those before them.

    `cases` and `seen` are from runs. Without them, the source alone has to do.
    """
    seen = seen or {}
    failed = [case for case in cases if case["id"] in failing and case["key"] in tests]
    urgent = [
        excerpt
        for case in failed[:MOST_CASES]
        for excerpt in _of_one_test(tests[case["key"]], [case], function, seen)
    ]
    others = _varied(_of_each_test_in_turn(tests, function, cases, seen))
    return list(dict.fromkeys([*urgent[:_MOST_FAILING], *others]))


def excerpts_of(
    suite: Suite, seen: CasesByTest | None = None, failing: Collection[str] = ()
) -> list[str]:
    """The excerpts of its chosen tests."""
    relevant = suite.relevant
    index = suite.runner.index
    keys = set(relevant.filter.keys or ())
    files = relevant.filter.files
    nodes = {key: node for path in files for key, node in index.tests_in(path) if key in keys}
    return excerpts(nodes, suite.function, relevant.cases, failing, seen)


def expected_error(excerpt: str) -> str:
    """Such as `ValueError('negative')`, or "" if it expects none."""
    found = _RAISES.fullmatch(excerpt)
    return found[1] if found else ""


def _of_one_test(
    test: Def, records: Sequence[CaseRecord], function: Function, seen: CasesByTest
) -> list[str]:
    """Its cases, if they say it all. Otherwise its source, and still each error that it expects."""
    cases = [case for record in records for case in seen.get(record["id"], ())]
    if cases and all(case.stands_alone for case in cases):
        return [case.statement for case in cases]
    alone = [case.statement for case in cases if case.stands_alone or case.expects_an_error]
    return [*concrete_cases(test, records, function.name), *alone]


def _of_each_test_in_turn(
    tests: Mapping[str, Def], function: Function, cases: Sequence[CaseRecord], seen: CasesByTest
) -> list[str]:
    """Each test's first case, then each one's second, and so on."""
    by_key = defaultdict[str, list[CaseRecord]](list)
    for case in cases:
        by_key[case["key"]].append(case)
    running = [key for key in tests if not _is_skipped(tests[key], by_key[key])]
    direct = [key for key in running if function.name in names_in(tests[key])]
    chosen = (direct or running)[:_MOST_TESTS]
    per_test = [_of_one_test(tests[key], by_key[key], function, seen) for key in chosen]
    turns = itertools.zip_longest(*per_test)
    return [excerpt for turn in turns for excerpt in turn if excerpt][:_MOST_EXCERPTS]


def _is_skipped(test: Def, cases: list[CaseRecord]) -> bool:
    if cases:
        return all(each["outcome"] == "skipped" and not each.get("waits_for") for each in cases)
    return any("skip" in names_in(mark) for mark in test.decorator_list)


def _varied(texts: list[str]) -> list[str]:
    """Each next one adds the most for its length. Of equals, the earlier is taken."""
    if not texts:
        return []
    features = {text: _features(text) for text in texts}
    first, *rest = features
    chosen = [first]
    seen = set(features[first])

    def worth(text: str) -> float:
        new = len(features[text] - seen)
        return min(new, _MOST_NEW_FEATURES) / (_OVERHEAD + len(text))

    while rest and len(chosen) < _VARIED:
        best = max(rest, key=worth)
        rest.remove(best)
        chosen.append(best)
        seen.update(features[best])
    return chosen + rest


def _features(excerpt: str) -> set[str]:
    """Its words, and of its strings the kinds of character, which matter more than their words."""
    strings = re.findall(_STRING, excerpt)
    words = re.findall(r"\w+|\S", re.sub(_STRING, " ", excerpt))
    # The quote keeps a kind apart from a word that is spelt the same.
    kinds = {f"'{_kind_of(character)}" for character in "".join(strings)}
    return {*words, *strings[:1], *kinds}


def _kind_of(character: str) -> str:
    if character.isdecimal():
        return "0"
    if "a" <= character <= "z":
        return "a"
    if "A" <= character <= "Z":
        return "A"
    return character
