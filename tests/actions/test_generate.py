import contextlib

from lsr.actions import generate
from lsr.actions.engines import Engines
from lsr.actions.suggest import read_ahead
from lsr.testing.index import Index
from lsr.testing.workspace import Workspace


def test_after_reading_ahead_a_line_shows_before_the_tests_are_found(
    doubling, real_model, monkeypatch
):
    monkeypatch.setattr(generate, "_PREVIEW_SECONDS", 600)
    job, workspace = doubling.job(model=str(real_model), budget=600), Workspace(doubling.root)
    with contextlib.closing(Engines(print)) as engines:
        read_ahead(job, Index(workspace), engines.get(job.settings), lambda: False)
        events = list(generate.Generation(doubling.lab, engines, reading=workspace).run(job))
    assert next(event.phase for event in events if event.draft) == "finding tests"
    assert events[-1].best.verdict.is_pass
    assert events[-1].tokens < 25  # The prompt alone is twice that.
