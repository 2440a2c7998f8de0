"""The handle on the work on several functions."""

from collections.abc import Iterator
from pathlib import Path

from lsr.plan.results import PlanProgress, PlanResult
from lsr.plan.work import Work
from lsr.workspace.saving import diff_of, patch_of, texts_of


class Plan:
    """Iterate over it for a stream of `PlanProgress`, or call `wait`. Nothing runs until then.

    `cancel` may be called from any thread.
    """

    def __init__(self, work: Work) -> None:
        self._work = work

    def __iter__(self) -> Iterator[PlanProgress]:
        return iter(self._work.events)

    def wait(self) -> PlanResult:
        """Run to the end."""
        return self._work.wait()

    def choose(self, target: str) -> "Plan":
        """Take one of the result's `choices`. Returns this plan, to wait for again."""
        self._work.choose(target)
        return self

    def cancel(self) -> None:
        """End the search. The bodies that have passed are still confirmed, if that is quick.

        A second cancel, or one while they are confirmed, ends that too.
        """
        self._work.cancel()

    @property
    def is_stale(self) -> bool:
        """Whether code or configuration has changed since the bodies were last tested."""
        return self._work.is_stale

    def texts(self) -> dict[Path, tuple[str, str]]:
        """Each file that would change, before and after: new stubs, and the bodies that pass."""
        return texts_of(self._work.changes)

    def diff(self) -> str:
        """Of `texts`; or if those are none, of the bodies that are unconfirmed."""
        return diff_of(self._work.changes_on_show())

    def patch(self) -> bytes:
        """The diff in each file's own encoding."""
        return patch_of(self._work.changes_on_show())

    def write(self) -> None:
        """Save them all. Refuses if the workspace has changed, or any file cannot be written."""
        self._work.write()
