"""``read_mdp`` and ``read_log``."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rlfast._types import Flags, Label
from rlfast.files.roles import Roles
from rlfast.files.sources import open_table
from rlfast.files.spelling import look_alikes, split_label
from rlfast.files.table import Table, missing
from rlfast.mdp import MDP, Labels, Log
from rlfast.mdp.dynamics import Outcomes
from rlfast.mdp.encoding import encode
from rlfast.mdp.episodes import Steps
from rlfast.mdp.log import build_log

_REQUIRED = "state", "action", "next_state", "reward"
_NUMBERS = "probability", "reward", "reward_std"


def read_mdp(
    source: Any,
    *,
    state: str | None = None,
    action: str | None = None,
    next_state: str | None = None,
    probability: str | None = None,
    reward: str | None = None,
    terminated: str | None = None,
    reward_std: str | None = None,
    decimal: str | None = None,
    start: Any = None,
    time_limit: int | None = None,
) -> MDP:
    """A model from a table with one row per outcome, as in ``MDP.from_outcomes``.

    Columns with the usual names are found in any case and order; others are ignored.

    Args:
        source: A CSV, TSV or Parquet file, gzipped or not, as a path or open; a pandas, Polars or
            Arrow frame; or a dict of columns.
        state: The name of the column of states, if it is not a usual one.
        action: Likewise.
        next_state: Likewise. A cell may be empty where its row is terminated.
        probability: Likewise.
        reward: Likewise.
        terminated: Likewise, for the optional column that says whether an outcome ends the episode.
        reward_std: Likewise, for the optional standard deviation of Gaussian noise on the reward.
        decimal: The decimal mark, "." or ",". It is needed only if no number settles it.
        start: As in ``MDP.from_outcomes``.
        time_limit: As in ``MDP.from_outcomes``.
    """
    roles = Roles(
        state=state,
        action=action,
        next_state=next_state,
        probability=probability,
        reward=reward,
        terminated=terminated,
        reward_std=reward_std,
    )
    with open_table(source, roles.score, decimal) as table:
        mdp = _model_in(table, roles)
    return (mdp if start is None else mdp.with_start(start)).with_time_limit(time_limit)


def read_log(
    source: Any,
    *,
    state: str | None = None,
    action: str | None = None,
    reward: str | None = None,
    next_state: str | None = None,
    terminated: str | None = None,
    truncated: str | None = None,
    episode: str | None = None,
    decimal: str | None = None,
    terminal: Iterable[Label] | None = None,
) -> Log:
    """A log from a table with one row per observed step.

    Columns with the usual names are found in any case and order; others are ignored. With neither
    a ``terminated`` column nor ``terminal``, the ends of episodes are inferred as ``Log`` says.

    Args:
        source: As in ``read_mdp``.
        state: The name of the column of states, if it is not a usual one.
        action: Likewise.
        reward: Likewise.
        next_state: Likewise. A cell may be empty where its row is terminated.
        terminated: Likewise, for the optional column that says whether a step ended its episode.
        truncated: Likewise, for whether the episode was cut off there. It overrules a column that
            is called ``done``.
        episode: Likewise, for the optional episode ids. Episodes may be interleaved.
        decimal: As in ``read_mdp``.
        terminal: The states in which an episode ends on arrival.
    """
    roles = Roles(
        state=state,
        action=action,
        next_state=next_state,
        reward=reward,
        terminated=terminated,
        truncated=truncated,
        episode=episode,
    )
    with open_table(source, roles.score, decimal) as table:
        log = _log_in(table, roles)
    return log if terminal is None else log.with_terminal(terminal)


def read_model_or_log(
    source: Any, names: Mapping[str, str | None], decimal: str | None
) -> MDP | Log:
    """For the command line: a model if the table has probabilities, or else a log."""
    roles = Roles(**names)
    with open_table(source, roles.score, decimal) as table:
        is_model = roles.candidates(table.names).get("probability")
        if is_model:
            return _model_in(table, roles, "; if the rows are observed steps, pass --log")
        return _log_in(table, roles)


def _model_in(table: Table, roles: Roles, advice: str = "") -> MDP:
    rows = _Rows(table, roles.assign(table, [*_REQUIRED, "probability"]))
    probability, noise = rows.numbers("probability"), rows.numbers("reward_std")
    table.refuse(probability < 0, rows.places["probability"], "a probability")
    ends = rows.flags("terminated")
    states, actions, indices = rows.encode(ends)
    ends = np.zeros(len(probability), bool) if ends is None else ends
    outcomes = Outcomes(*indices, probability, rows.numbers("reward"), ends, noise)
    try:
        return MDP._from_indices(states, actions, outcomes)
    except ValueError as error:
        unused = [n for c, n in enumerate(table.names) if n and c not in rows.places.values()]
        hint = f"; if an unused column ({', '.join(unused):.100}) tells models apart, keep just one"
        raise ValueError(f"{table.source}: {error}{hint if unused else ''}{advice}") from None


def _log_in(table: Table, roles: Roles) -> Log:
    rows = _Rows(table, roles.assign(table, _REQUIRED))
    ends, cuts = rows.flags("terminated"), rows.flags("truncated")
    states, actions, (state, action, successor) = rows.encode(ends)
    if cuts is not None and ends is not None and "done" in rows.name("terminated").lower():
        ends = ends & ~cuts
    episode = None
    if "episode" in rows.places:
        _, (episode,) = encode("episode", rows.labels("episode"))
    steps = Steps(state, action, rows.numbers("reward"), successor, ends, cuts, episode)
    return build_log(states, actions, steps)


class _Rows:
    """The columns of a table, by role."""

    def __init__(self, table: Table, places: dict[str, int]) -> None:
        self._table, self.places = table, places
        alone = places.keys() - {"state", "next_state", *_NUMBERS}
        labels = [[places["state"], places["next_state"]], *([places[r]] for r in sorted(alone))]
        self._columns = table.read(labels, [places[role] for role in _NUMBERS if role in places])

    def name(self, role: str) -> str:
        return self._table.names[self.places[role]]

    def numbers(self, role: str) -> Any:
        return self._columns.get(self.places.get(role, -1))

    def flags(self, role: str) -> Flags | None:
        return self._table.flags(self._columns, self.places[role]) if role in self.places else None

    def labels(self, role: str) -> Any:
        cells = self._columns.pop(self.places[role])
        self._table.refuse(missing(cells), self.places[role], "a label")
        return cells

    def encode(self, ends: Flags | None) -> tuple[Labels, Labels, tuple[Any, Any, Any]]:
        """The states, the actions, and each row's state, action and next state as indices."""
        actions, (action,) = encode("action", self.labels("action"))
        place = self.places["next_state"]
        successors = self._columns.pop(place)
        is_empty = missing(successors)
        self._table.refuse(is_empty if ends is None else is_empty & ~ends, place, "a label")
        if is_empty.any():  # where an ended episode goes does not matter: let it stay
            states, (state, named) = encode("state", self.labels("state"), successors[~is_empty])
            successor = state.copy()
            successor[~is_empty] = named
        else:
            states, (state, successor) = encode("state", self.labels("state"), successors)
        self._check_spelling("states", states)
        self._check_spelling("actions", actions)
        return states, actions, (state, action, successor)

    def _check_spelling(self, kind: str, labels: Labels) -> None:
        if not isinstance(labels.values, tuple):
            return
        if split := split_label(labels.values):
            raise ValueError(
                f"{self._table.source}: {split[0]!r} and {split[1]!r} would be two {kind}; give "
                "the columns one type and spelling, or pass the CSV file itself"
            )
        if pairs := look_alikes(labels):  # they may be meant, so this is no error
            (one, other), *more = pairs
            warnings.warn(
                f"{self._table.source}: {one!r} and {other!r} are read as two {kind}; if they are "
                "one, spell them alike" + (f" (other such pairs: {len(more):,})" if more else ""),
                stacklevel=5,
            )
