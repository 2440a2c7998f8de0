"""The server's CPU time for one keystroke: a change, the code lenses and the code actions."""

import asyncio
import tempfile
from pathlib import Path

from lsprotocol import types

from tests.lsp.client import Client

KEYSTROKES = 100


def lay_out(root: Path, files: int = 1, stubs: int = 1, bodiless: int = 0) -> None:
    whole = "".join(f"def whole_{n}(x):\n    return [x + {n} for _ in x]\n\n" for n in range(100))
    waiting = "".join(f'def f{n}(x):\n    """Scale x."""\n    pass\n\n' for n in range(stubs))
    absent = "".join(f"def g{n}(x):\n\n" for n in range(bodiless))
    (root / "m.py").write_text(whole + waiting + absent)
    tests = (f"def test_{n}():\n    assert m.f{n}(1) == {n}\n" for n in range(stubs))
    (root / "test_m.py").write_text("import m\n" + "".join(tests))
    for number in range(files):
        test = f"import m\ndef test_it():\n    assert m.f0({number})\n"
        (root / f"test_{number}.py").write_text(test)


async def milliseconds(**sizes: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        lay_out(Path(name), **sizes)
        client = Client(Path(name).resolve())
        await client.start(["-m", "lsr", "serve"], {}, streams=True)
        document = types.TextDocumentIdentifier(client.uri)
        start = types.Position(0, 0)
        actions = types.CodeActionParams(
            document, types.Range(start, start), types.CodeActionContext([])
        )
        totals = []
        for _ in range(1 + KEYSTROKES):  # The first one reads the workspace.
            client.edit(client.text + "#")
            assert await client.lsp.text_document_code_lens_async(types.CodeLensParams(document))
            await client.lsp.text_document_code_action_async(actions)
            times = client.process.cpu_times()
            totals.append(times.user + times.system)
        await client.lsp.shutdown_session()
    return 1000 * (totals[-1] - totals[0]) / KEYSTROKES


async def main() -> None:
    for what, usual in {"bodiless": 20, "files": 500, "stubs": 100}.items():
        few = await milliseconds(**{what: usual})
        many = await milliseconds(**{what: 10 * usual})
        print(f"{usual} {what}: {few:.0f} ms; ten times as many: {many:.0f} ms")


if __name__ == "__main__":
    asyncio.run(main())
