"""Every setting, with its help, range and scope.

`scripts/generate.py` writes the extension's manifest and `docs/settings.md` from this.
"""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

T = TypeVar("T")
DEFAULT_MODEL = "qwen2.5-coder-1.5b"
STRATEGIES = (
    "lsr",
    "lsr-paper",
    "l-mcts",
    "tsr-mcts",
    "pg-td",
    "reflexion",
    "best-of-n",
    "top-p",
    "beam",
    "greedy",
)
# The key is no setting, so that it ends up in no settings file.
REMOTE_KEY_VARIABLE = "LSR_REMOTE_KEY"
BACKENDS = ("auto", "cpu", "cuda", "metal", "rocm", "vulkan")


@dataclass(frozen=True)
class About:
    help: str
    # Who may set it besides the user's own file and flags. A cloned repository must not be able
    # to loosen the sandbox or send code elsewhere; an editor guards its choice by workspace trust.
    scope: Literal["workspace", "editor", "user"] = "workspace"
    range: tuple[int, int] = (0, 0)
    choices: tuple[str, ...] = ()
    # Whether another value can change a verdict.
    bears_on_tests: bool = False


def _setting(default: T, help: str, **about: Any) -> T:
    return dataclasses.field(default=default, metadata={"about": About(help, **about)})


@dataclass(frozen=True)
class Settings:
    model: str = _setting(
        DEFAULT_MODEL, "A name from `lsr model list`, or the path of a GGUF file."
    )
    strategy: str = _setting("lsr", "How to search.", choices=STRATEGIES)
    budget: float = _setting(
        60.0,
        "Search time in seconds. Finding tests, loading the model and confirming do not count.",
    )
    tokens: int = _setting(
        0,
        "The most tokens that a search may read and write; 0 is no limit. `budget` applies too.",
        range=(0, 10**9),
    )
    prompt_tokens: int = _setting(
        -1,
        "About how many tokens the prompt may take; -1 goes by the model's speed and the budget.",
        range=(-1, 12000),
    )
    test_timeout: float = _setting(5.0, "Seconds that one test may take.", bears_on_tests=True)
    discovery_timeout: float = _setting(
        60.0, "Seconds that finding a function's tests may take.", bears_on_tests=True
    )
    confirm_timeout: float = _setting(
        0.0,
        "Seconds that a run of the whole suite may take; 0 is no limit. "
        "When they run out, the result is unconfirmed.",
        bears_on_tests=True,
    )
    fork: bool = _setting(
        default=True,
        help="Import the project once, and fork for each candidate. "
        "Turn off for libraries that are unsafe to fork.",
        bears_on_tests=True,
    )
    suggestions: bool = _setting(
        default=True,
        help="Suggest the rest of the line while typing, and read a stub's prompt ahead. "
        "When off, only a command loads the model.",
    )
    suggestion_deadline: float = _setting(
        1.0, "Seconds after which a suggestion shows what it has."
    )
    idle_unload: float = _setting(600.0, "Seconds without use after which the model leaves memory.")
    backend: str = _setting("auto", "Which build of llama.cpp to use.", choices=BACKENDS)
    gpu_layers: int = _setting(
        -1, "Layers to put on the GPU; -1 is as many as fit.", range=(-1, 999)
    )
    batch: int = _setting(
        0,
        "How many bodies to write at once. "
        "0 goes by the model's speed, or by a server's slots (8 if unknown).",
        range=(0, 64),
    )
    threads: int = _setting(
        0, "The most CPU threads; 0 is one per fast core, up to 8.", range=(0, 512)
    )
    python: str = _setting(
        "",
        "The interpreter that runs the tests. If empty, the Python extension's choice or the "
        "workspace's environment.",
        scope="editor",
        bears_on_tests=True,
    )
    allow_network: bool = _setting(
        default=False,
        help="Let tests use the network and Unix sockets.",
        scope="user",
        bears_on_tests=True,
    )
    allow_read: tuple[str, ...] = _setting(
        (),
        "More paths that tests may read. In a file, relative ones count from the project.",
        scope="user",
        bears_on_tests=True,
    )
    allow_write: tuple[str, ...] = _setting(
        (), "Paths that tests may write. They must exist.", scope="user", bears_on_tests=True
    )
    allow_env: tuple[str, ...] = _setting(
        (),
        "Environment variables that tests may see; `*` is a wildcard.",
        scope="user",
        bears_on_tests=True,
    )
    remote_url: str = _setting(
        "",
        "Send prompts, with your code in them, to this Ollama or OpenAI-compatible server.",
        scope="user",
    )
    remote_model: str = _setting(
        "", "The model's name on that server. If empty, the server's first.", scope="user"
    )
    log_source: bool = _setting(
        default=False, help="Put names, messages and bodies in the server's log too.", scope="user"
    )
    env_file: str = _setting(
        "",
        "A file of environment variables for tests, which see those that `allow_env` permits and "
        "usual ones such as PYTHONPATH. Other variables in a value are not expanded. "
        "In VS Code, the default is the Python extension's file.",
        scope="editor",
        bears_on_tests=True,
    )

    @property
    def confirm_seconds(self) -> float:
        return self.confirm_timeout or math.inf

    def with_local_model(self, name: str | None) -> "Settings":
        """This one, or else `model`, even where a server is set."""
        return dataclasses.replace(self, model=name or self.model, remote_url="", remote_model="")

    def for_tests(self) -> "Settings":
        """The same as far as verdicts go, with defaults for the rest."""
        names = [name for name, about in ABOUT.items() if about.bears_on_tests]
        return Settings(**{name: getattr(self, name) for name in names})


ABOUT: dict[str, About] = {
    field.name: field.metadata["about"] for field in dataclasses.fields(Settings)
}
DEFAULTS = dataclasses.asdict(Settings())


def problem_with(name: str, value: object) -> str:
    """What the value must be, or "" if it is valid."""
    default = DEFAULTS[name]
    about = ABOUT[name]
    if about.choices:
        wanted = "one of " + ", ".join(about.choices)
        is_valid = value in about.choices
    elif isinstance(default, bool):
        wanted = "true or false"
        is_valid = isinstance(value, bool)
    elif isinstance(default, int):
        low, high = about.range
        wanted = f"a whole number from {low} to {high}"
        is_valid = type(value) is int and low <= value <= high
    elif isinstance(default, float) and default == 0:
        wanted = "a number of seconds, or 0"
        is_valid = _is_seconds(value)
    elif isinstance(default, float):
        wanted = "a number of seconds above 0"
        is_valid = _is_seconds(value) and value != 0
    elif isinstance(default, tuple):
        wanted = "a list of strings"
        is_valid = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    else:
        wanted = "a string"
        is_valid = isinstance(value, str)
    return "" if is_valid else wanted


def _is_seconds(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return 0 <= value < math.inf
