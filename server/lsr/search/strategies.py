"""Each strategy by its name."""

from lsr.core.errors import LsrError
from lsr.core.protocols import Model
from lsr.search import baselines, paper
from lsr.search.lsr import LineSearch
from lsr.search.repair import Repair
from lsr.search.strategy import Parameters, Strategy

_NEED_PROBABILITIES = ("beam", "pg-td", "tsr-mcts")
_BY_NAME: dict[str, type[Strategy]] = {
    "lsr": LineSearch,
    "lsr-paper": paper.LsrMcts,
    "l-mcts": paper.LMcts,
    "tsr-mcts": paper.TsrMcts,
    "pg-td": paper.PgTd,
    "reflexion": baselines.Reflexion,
    "best-of-n": baselines.BestOfN,
    "top-p": baselines.TopP,
    "beam": baselines.Beam,
    "greedy": baselines.Greedy,
}


def choose(name: str, parameters: Parameters, model: Model, *, fixing: bool) -> type[Strategy]:
    if name in _NEED_PROBABILITIES and not model.gives_probabilities:
        raise LsrError(
            f"{name} needs token probabilities, which this server does not give", "use lsr"
        )
    if model.only_chats and not _BY_NAME[name].can_chat:
        raise LsrError(f"{name} goes on from a given line, which a chat cannot do", "use lsr")
    if name == "lsr" and "deviate" in parameters.without:
        return baselines.BestOfN
    return Repair if name == "lsr" and fixing else _BY_NAME[name]
