"""LSR writes Python functions that pass your tests, with a local model. See docs/api.md."""

import importlib
from typing import TYPE_CHECKING

from lsr.core.version import __version__

if TYPE_CHECKING:
    from lsr.api import (
        Acceptance,
        Attempt,
        BodyWarning,
        Cancel,
        Check,
        Choice,
        Client,
        Example,
        FunctionCheck,
        FunctionResult,
        FunctionState,
        LsrError,
        ModelMissingError,
        NoTestsError,
        NotRun,
        Plan,
        PlanProgress,
        PlanResult,
        Program,
        Progress,
        Question,
        Result,
        Results,
        Review,
        Search,
        Settings,
        Stubs,
        StubStatus,
        Target,
        TestResult,
        Verdict,
    )

__all__ = [
    "Acceptance",
    "Attempt",
    "BodyWarning",
    "Cancel",
    "Check",
    "Choice",
    "Client",
    "Example",
    "FunctionCheck",
    "FunctionResult",
    "FunctionState",
    "LsrError",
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
    "StubStatus",
    "Stubs",
    "Target",
    "TestResult",
    "Verdict",
    "__version__",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        """On first use: the model's process imports this package too, and needs none of them."""
        if name not in __all__:
            raise AttributeError(f"module 'lsr' has no attribute {name!r}")
        return getattr(importlib.import_module("lsr.api"), name)

    def __dir__():
        return __all__
