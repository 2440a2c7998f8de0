import pytest

from tests.bench.tiny_set import bench, write_tasks


@pytest.mark.slow
def test_a_simulated_user_exposes_a_wrong_pass_and_the_model_never_sees_the_solution(
    tmp_path, model, capsys
):
    toy = model("return x + 2", "return x * 2")
    data = write_tasks(tmp_path, "sum([x, x])")
    (run,) = bench(data, "out", "--strategy", "lsr", "--limit", "1", "--answers", "2")
    assert (run.public, run.hidden) == (True, False)
    assert [(stage.answer, stage.hidden) for stage in run.stages] == [
        ("wrong", True),
        ("right", True),
    ]
    assert "| 1 | 100.0 |" in capsys.readouterr().out and "sum(" not in repr(toy.prompts)
