"""rlfast's problems, for code that expects a Gymnasium environment."""

from typing import Any

from rlfast._extras import import_extra
from rlfast.mdp import MDP
from rlfast.simulators.compiled import CompiledEnv


def to_gymnasium(problem: MDP | CompiledEnv) -> Any:
    """A Gymnasium environment that behaves as ``problem`` does, time limit included.

    An MDP's observations and actions are indices into ``mdp.states`` and ``mdp.actions``.
    ``info["action_mask"]`` marks the legal actions. An illegal one acts as the first legal one,
    which changes no optimal value, and sets ``info["illegal_action"]``.
    """
    import_extra("gymnasium", "gym")
    from rlfast.simulators.as_gymnasium import ModelEnv, SimulatorEnv

    if isinstance(problem, MDP):
        return ModelEnv(problem)
    if isinstance(problem, CompiledEnv):
        return SimulatorEnv(problem)
    raise TypeError(f"problem must be an MDP or a CompiledEnv, not {type(problem).__name__}")
