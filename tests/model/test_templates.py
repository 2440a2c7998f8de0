import re

import pytest

from lsr.core.errors import LsrError
from lsr.core.protocols import Feedback
from lsr.model.templates import render
from tests.model import tiny_models
from tests.model.support import CONTEXT


@pytest.mark.slow  # It compiles over seventy templates.
def test_every_chat_template_of_llama_cpp_ends_where_the_answer_begins():
    chat, _ = CONTEXT.conversation(Feedback("    return x\n", "2 is not 4"))
    ends = {}
    refused = set()
    for path in (tiny_models.qwen_vocabulary().parent / "templates").glob("*.jinja"):
        try:
            text = render(path.read_text("utf-8"), chat, "<s>", "</s>")
        except LsrError:
            refused.add(path.stem)
            continue
        assert all(words in text for words in ("double(2)", "return x", "Fix it.")), path.stem
        _, _, end = text.rpartition("Fix it.")
        ends[path.stem] = end
        assert end.count("<think>") <= end.count("</think>"), path.stem
    # These speak, translate or call functions, and take no plain chat.
    assert {name for name in refused if not re.search("tts|translate|firefunction", name)} == set()
    assert len(ends) > 70
    assert ends["openai-gpt-oss-120b"].endswith("assistant<|channel|>final<|message|>")
    assert ends["Qwen-Qwen2.5-7B-Instruct"] == "<|im_end|>\n<|im_start|>assistant\n"
    assert ends["google-gemma-4-31B-it"].endswith("<|turn>model\n<|channel>thought\n<channel|>")
