"""Taking one function's search to its end, and the report of that."""

from dataclasses import dataclass, replace

from lsr.api import (
    NEVER,
    Attempt,
    Cancel,
    Client,
    LsrError,
    NoTestsError,
    Program,
    Progress,
    Result,
    Review,
    Search,
    Stopped,
    Target,
    Verdict,
)
from lsr.api.files import saved_function
from lsr.reports.report import CommandReport, Follow, names_of, search_fields, worded


@dataclass(frozen=True)
class ReviewedResult:
    result: Result
    review: Review
    # What ended the search, after it had found a body.
    error: LsrError | None = None

    def report(self) -> CommandReport:
        end = self.result.progress
        message = self.result.message
        verdict = end.best.verdict if end.best else Verdict()
        extra = {**search_fields(end), "written": False}
        if self.error:
            return CommandReport("error", verdict, message, extra)
        if verdict.is_pass and not end.verified:
            message = f"{message.removesuffix('.')}; run again once it has stopped changing."
            return CommandReport("error", Verdict(), message, extra)
        status = verdict.status if end.best else "failed"
        if self.result.status == "cancelled":
            message = f"Interrupted. {message}"
        return CommandReport(status, verdict, message, extra, end.warnings, self.review)


def finish(search: Search, follow: Follow) -> ReviewedResult:
    try:
        follow((search.name, progress) for progress in search)
        result = search.wait()
    except LsrError as error:
        return _with_the_best_so_far(search, error)
    if result.status == "cancelled" and not result.progress.best:
        raise Stopped
    review = search.review() if result.status == "passed" else search.last_review
    return ReviewedResult(result, review)


def _with_the_best_so_far(search: Search, error: LsrError) -> ReviewedResult:
    end = search.progress()
    if end.best is None or end.is_stale or end.best.verdict.is_pass:
        raise error
    message = f"{worded(str(error), error.code)} The best body so far {end.best.verdict.summary()}."
    return ReviewedResult(Result("failed", message, end, is_repeat=False), Review(), error)


def written(search: Search, report: CommandReport) -> CommandReport:
    """Saves a pass, with the tests of its answers."""
    if report.status != "passed" or not search.diff():
        return report
    try:
        names = names_of(search.texts())
        search.write()
    except LsrError as error:
        return CommandReport("error", Verdict(), str(error), report.extra)
    message = f"{report.message.removesuffix('.')}; written to {names}."
    return replace(report, message=message, extra={**report.extra, "written": True})


def report_if_kept(
    client: Client, name: str, target: Target, cancel: Cancel = NEVER
) -> CommandReport | None:
    """A write that asks nobody replaces only a body that is known to fail."""
    if not client.is_one_function(target):
        return None
    function = saved_function(target)
    if function.is_stub:
        return None
    try:
        check = client.check(target, cancel=cancel)
        with_answers = client.present(target)
        if with_answers.answers and with_answers.wait().status == "failed":
            return None
    except NoTestsError:  # The search says that.
        return None
    verdict = check.verdict
    if verdict.failures or verdict.status not in ("passed", "unconfirmed"):
        return None
    end = Progress("finished", Attempt(Program(function.body), verdict))
    message = f"{check.message} Its body was left as it is."
    extra = {"target": name, **search_fields(end), "written": False}
    return CommandReport(verdict.status, verdict, message, extra, check.warnings)
