"""Loading a model in its own process, and falling back from a GPU build that fails."""

import contextlib

import psutil
import pytest

from lsr.core.cancel import NEVER
from lsr.core.protocols import Prompt
from lsr.core.settings import Settings
from lsr.model.local.process import LocalModel
from lsr.model.local.warming import Warming
from lsr.model.store import gpu_builds
from tests.model import tiny_models
from tests.model.support import CONTEXT, cost_of, next_tokens_of
from tests.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tiny_models.make(tmp_path_factory.mktemp("model") / "a.gguf", "llama")


def test_a_broken_build_is_left_with_one_message_and_a_new_one_is_tried(path):
    notices = []
    model = LocalModel(path, Settings(), notices.append)

    def load_and_use():
        with contextlib.closing(model):
            assert next_tokens_of(model, model.encode_cursor("x = ", ""))

    gpu_builds.folder_for("rocm").mkdir(parents=True)
    load_and_use()
    load_and_use()
    (notice,) = notices
    assert "A GPU build has failed" in notice
    gpu_builds.folder_for("cuda").mkdir()
    load_and_use()
    assert len(notices) == 2


@pytest.mark.parametrize(("backend", "devices"), [("cpu", "0"), ("auto", None)])
def test_the_cpu_backend_does_not_start_metal(path, backend, devices):
    others = set(psutil.Process().children())
    with contextlib.closing(LocalModel(path, Settings(backend=backend), print)) as engine:
        engine.load()
        (host,) = set(psutil.Process().children()) - others
        assert host.environ().get("GGML_METAL_DEVICES") == devices


def test_a_prompt_read_ahead_is_not_read_again_and_loading_can_be_given_up(path):
    with contextlib.closing(LocalModel(path, Settings(), pytest.fail)) as model:
        Warming(model).abandon()
        model.close()
        warming = Warming(model)
        warming.read(Prompt(CONTEXT))
        until(lambda: warming.tokens)
        warming.finish(NEVER)
        assert warming.tokens > 30 and cost_of(model, Prompt(CONTEXT)) == 1
