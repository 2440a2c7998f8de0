"""How a body failed, in few words: each one costs about half as much as a written token."""

from lsr.core.verdict import Case, Verdict

_MOST_CASES = 3
# In characters: for all cases together, and for the parts of one.
_ROOM = 400
_LONGEST_STATEMENT = 400
_LONGEST_OUTCOME = 200
_HEAD = 250


def failures(verdict: Verdict, name: str, turn: int = 0) -> str:
    """For a model that sees the body: what was asked of it, and what it did."""
    told = [
        f"{_asked(case, name)}\n  but it {case.outcome[:_LONGEST_OUTCOME]}"
        for case in _chosen(verdict, turn)
    ]
    return "\n".join(told) or verdict.objection or "Write it another way."


def reminder(verdict: Verdict, name: str, turn: int = 0) -> str:
    """For a model that does not: only what is asked. It is "" if no case says that."""
    cases = [case for case in _chosen(verdict, turn) if case.statement]
    told = [_asked(case, name) if case.stands_alone else _in_full(case, name) for case in cases]
    return "\n".join(["Above all, it must pass these:", *told]) if told else ""


def _chosen(verdict: Verdict, turn: int) -> list[Case]:
    """The shortest cases, which tend to be the plainest. Each turn starts at another."""
    distinct = {(case.statement, case.call): case for case in verdict.failing_cases}
    cases = sorted(distinct.values(), key=lambda case: len(case.statement))
    start = turn * _MOST_CASES % max(1, len(cases))
    chosen: list[Case] = []
    room = _ROOM
    for case in (cases[start:] + cases[:start])[:_MOST_CASES]:
        room -= len(case.statement)
        if room > 0 or not chosen:
            chosen.append(case)
    return chosen


def _in_full(case: Case, name: str) -> str:
    """Its statement may have only the names of variables, and the outcome their values."""
    return f"{_asked(case, name)}\n  An earlier attempt {case.outcome[:_LONGEST_OUTCOME]}"


def _asked(case: Case, name: str) -> str:
    """With the call's real arguments, unless the statement shows them."""
    statement = _shortened(case.statement)
    shows_the_call = case.stands_alone and name.rpartition(".")[2] in statement
    if shows_the_call or not case.call:
        return statement or "A test runs it,"
    return f"{statement}  # with {_shortened(case.call)}".strip()


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST_STATEMENT:
        return text
    return f"{text[:_HEAD]} ... {text[_HEAD - _LONGEST_STATEMENT :]}"
