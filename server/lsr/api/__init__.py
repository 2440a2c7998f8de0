"""The public face: the client, its handles and their frozen results. It holds no logic.

The terminal, the language server and the benchmark import this package and no other. What
`import lsr` offers is public. The other names serve LSR's own front ends, and may change:
those here, and those of `editing`, `files`, `log`, `measuring` and `setup`. All are plain data,
or thin handles on what the packages below do.
It may use every package below it.
"""

from lsr.api.client import Client
from lsr.api.plan import Plan
from lsr.api.results import Acceptance, Results
from lsr.api.search import Search
from lsr.board.states import FunctionState, State
from lsr.core.cancel import NEVER, Cancel
from lsr.core.clock import Clock
from lsr.core.errors import Code, LsrError, ModelMissingError, NoTestsError, Stopped
from lsr.core.layers import load_settings
from lsr.core.progress import following_tests
from lsr.core.review import Answer, BodyWarning, Example, Question, Review, warned
from lsr.core.settings import ABOUT, DEFAULTS, STRATEGIES, Settings, problem_with
from lsr.core.verdict import Attempt, NotRun, Program, TestResult, Verdict, in_a_sentence
from lsr.core.version import __version__
from lsr.plan.results import (
    Choice,
    FunctionCheck,
    FunctionResult,
    PlanProgress,
    PlanResult,
    Stubs,
    StubStatus,
)
from lsr.plan.scope import Wanted
from lsr.session.results import Check, Mode, Progress, Result, TreeNode
from lsr.session.target import Target

__all__ = [
    "ABOUT",
    "DEFAULTS",
    "NEVER",
    "STRATEGIES",
    "Acceptance",
    "Answer",
    "Attempt",
    "BodyWarning",
    "Cancel",
    "Check",
    "Choice",
    "Client",
    "Clock",
    "Code",
    "Example",
    "FunctionCheck",
    "FunctionResult",
    "FunctionState",
    "LsrError",
    "Mode",
    "ModelMissingError",
    "NoTestsError",
    "NotRun",
    "Plan",
    "PlanProgress",
    "PlanResult",
    "Program",
    "Progress",
    "Question",
    "Result",
    "Results",
    "Review",
    "Search",
    "Settings",
    "State",
    "Stopped",
    "StubStatus",
    "Stubs",
    "Target",
    "TestResult",
    "TreeNode",
    "Verdict",
    "Wanted",
    "__version__",
    "following_tests",
    "in_a_sentence",
    "load_settings",
    "problem_with",
    "warned",
]
