"""The only package that the terminal, the language server and the benchmark import.

What `import lsr` offers is public. The other names here, and `editing`, `measuring` and `setup`,
serve LSR's own front ends and may change.
"""

from lsr.api.client import Client
from lsr.api.plan.plan import Plan
from lsr.api.results import (
    Check,
    Choice,
    FunctionResult,
    Mode,
    PlanProgress,
    PlanResult,
    Progress,
    Result,
    Stubs,
    StubStatus,
    TreeNode,
)
from lsr.api.search import Search
from lsr.api.target import Target
from lsr.core.errors import Code, LsrError, ModelMissingError, NoTestsError, Stopped
from lsr.core.layers import load_settings
from lsr.core.progress import following_tests
from lsr.core.review import Answer, BodyWarning, Example, Review
from lsr.core.settings import ABOUT, DEFAULTS, STRATEGIES, Settings, problem_with
from lsr.core.verdict import Attempt, NotRun, Program, TestResult, Verdict
from lsr.core.version import __version__

__all__ = [
    "ABOUT",
    "DEFAULTS",
    "STRATEGIES",
    "Answer",
    "Attempt",
    "BodyWarning",
    "Check",
    "Choice",
    "Client",
    "Code",
    "Example",
    "FunctionResult",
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
    "Result",
    "Review",
    "Search",
    "Settings",
    "Stopped",
    "StubStatus",
    "Stubs",
    "Target",
    "TestResult",
    "TreeNode",
    "Verdict",
    "__version__",
    "following_tests",
    "load_settings",
    "problem_with",
]
