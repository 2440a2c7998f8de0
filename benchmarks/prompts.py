"""How likely the real bodies of projects' functions are under a prompt, and what it costs.

python -m benchmarks.prompts dump OUT <the arguments of `lsr bench project`>    with any commit
python -m benchmarks.prompts score MODEL FILE...    against the first
"""

import dataclasses
import json
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from lsr import LsrError, Settings
from lsr.api.measuring import MeasuringClient
from lsr.bench.statistics import difference, paired
from lsr.cli.arguments import build_parser
from lsr.cli.bench import project_exercises
from lsr.core.protocols import Prompt
from lsr.prompt.wording import PromptContext
from lsr.session.prompting import first_context
from lsr.session.session import Session
from lsr.session.target import function_of
from lsr.source.lines import reindent, without_comments


def dump(out: str, *words: str) -> None:
    options = build_parser().parse_args(["bench", "project", "--out", out, *words])
    rows = {}
    with MeasuringClient(print) as client:
        for each in project_exercises(client, options):
            target = each.target
            client.set_buffers({target.path: each.text})
            try:
                context = first_context(Session(client._resources, target, "generate"))
            except LsrError as error:
                print(each.id, error)
            else:
                fields = dataclasses.asdict(dataclasses.replace(context, secrets=()))
                rows[each.id] = fields, function_of(target, {}).body
    Path(out).write_text(json.dumps(rows))


def score(model_name: str, *files: str) -> None:
    dumps = [json.loads(Path(file).read_text()) for file in files]
    names = sorted(set.intersection(*map(set, dumps)))
    base = list[float]()
    with MeasuringClient(print) as client:
        model = client._resources.models.get(Settings(model=model_name))
        for file, rows in zip(files, dumps, strict=True):
            nats = []
            tokens = []
            for name in names:
                fields, body = rows[name]
                context = PromptContext(
                    **{**fields, "tests": tuple(fields["tests"]), "secrets": ()}
                )
                code = (line.rstrip() for line in without_comments(body).splitlines())
                written = reindent("\n".join(filter(None, code)), context.indent)
                readings = model.read(Prompt(context, None, written))
                nats.append(-sum(each.log_chance for each in readings[1:-1]))
                tokens.append(len(model.encode(Prompt(context)).tokens))
            base = base or nats
            change = paired(list(zip(nats, base, strict=True)), difference)
            likely = [each for each in nats if each < 8]
            print(
                f"{file}, {len(names)} functions: {statistics.mean(tokens):.0f} prompt tokens, "
                f"{statistics.mean(nats):.1f} nats ({change:+.1f}), "
                f"{len(likely)} under 8"
            )


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {"dump": dump, "score": score}
    _, command, *arguments = sys.argv
    commands[command](*arguments)
