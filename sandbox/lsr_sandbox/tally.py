"""Adds a child's events up to a report, and keeps the deadline for the next one."""

from __future__ import annotations

import math

from lsr_sandbox.messages import CaseRecord, Event, Report, Request, new_report


class Tally:
    """It has no I/O and no clock: the worker gives it each event, and the time."""

    def __init__(self, request: Request) -> None:
        self._kind = request["kind"]
        self._limits = request["limits"]
        self.report: Report = new_report("crashed")  # Unless an event says otherwise.
        self.is_complete = False
        self.candidate_pid: int | None = None
        self.is_candidate_reaped = False
        self._timeout = self._limits["import_timeout"]
        self._ends = self._limits["ends"] or math.inf
        self._is_setting_up = False

    def patience(self, now: float) -> float:
        """How many seconds to wait for the next event."""
        return min(self._timeout, self._ends - now)

    def time_out(self, waited_since: float, *, is_called: bool) -> None:
        """No event has come. That ends the run, unless a shared fixture may have more time."""
        self.report["called"] = is_called
        if self._is_setting_up and not is_called:
            self._is_setting_up = False
            self._timeout = self._limits["import_timeout"]
            return
        is_out_of_time = self._ends - waited_since < self._timeout
        self.report["end"] = "out-of-time" if is_out_of_time else "timeout"
        self.report["timeout"] = self._timeout
        self.is_complete = True

    def take(self, event: Event, now: float) -> None:
        self._set_deadline(event, now)
        self._note_course(event)
        self._note_findings(event)
        self._note_end(event)

    def _set_deadline(self, event: Event, now: float) -> None:
        self._timeout = self._limits["import_timeout"]
        self._is_setting_up = False
        if event["kind"] == "case-began":
            self._timeout = event["deadline"]
        elif event["kind"] == "deadline-set":
            self._timeout = event["deadline"]
            self._is_setting_up = event["is_setting_up"]
        elif event["kind"] == "lingering":
            self._ends = min(self._ends, now + event["seconds_left"])

    def _note_course(self, event: Event) -> None:
        report = self.report
        if event["kind"] == "case-began":
            report["running"] = event["number"]
        elif event["kind"] == "case-ended":
            report["results"].append(event["result"])
        elif event["kind"] == "plain-case-began":
            report["begun"] = event["id"]
        elif event["kind"] == "import-began":
            report["importing"] = event["path"]
        elif event["kind"] == "import-failed":
            report["errors"].append(event["failure"])
        elif event["kind"] == "collected":
            report["cases"] = event["cases"]
            report["importing"] = ""
        elif event["kind"] == "candidate-forked":
            self.candidate_pid = event["pid"]

    def _note_findings(self, event: Event) -> None:
        report = self.report
        if event["kind"] == "imports-seen":
            report["import_callers"] = event["callers"]
            report["other_copy"] = event["other_copy"]
        elif event["kind"] == "names-seen":
            report["global_names"] = event["global_names"]
        elif event["kind"] == "literals-made":
            report["origins"] = event["origins"]
            report["members"] = event["members"]
            report["defaults"] = event["defaults"]
        elif event["kind"] == "hooks-finished":
            report["is_vetoed"] = event["is_vetoed"]
        elif event["kind"] == "inputs-read":
            report["variables"] = event["variables"]
            report["asked_in"] = event["asked_in"]
            report["opened"] = event["opened"]

    def _note_end(self, event: Event) -> None:
        report = self.report
        if event["kind"] == "run-ended":
            report["end"] = event["end"]
            self.is_complete = self._kind != "swap"  # A candidate must be reaped too.
        elif event["kind"] == "candidate-reaped":
            report["exit"] = event["exit"]
            report["is_dirty"] = event["is_dirty"]
            self.is_candidate_reaped = True
            self.is_complete = True
        elif event["kind"] == "command-exited":
            report["end"] = "done"
            report["status"] = event["status"]
            report["last_words"] = event["last_words"]
            self.is_complete = True
        elif event["kind"] == "case-ended" and self._settles_a_plain_run(event["result"]):
            report["end"] = "stopped"
            self.is_complete = True

    def _settles_a_plain_run(self, result: CaseRecord) -> bool:
        """Whether this is a failure that is all that the server wants to know of."""
        if self._kind != "plain" or not self._limits["until"]:
            return False
        return result.get("is_red", False) and result["key"] in self._limits["likely"]
