"""A problem whose best policy is a random one."""

from rlfast.mdp import MDP


def short_corridor() -> MDP:
    """Sutton and Barto's example 13.1: three cells, then the goal, at -1 a step.

    In the middle cell "left" and "right" are swapped. All cells have the same features, so
    ``Reinforce`` cannot tell them apart: its best is to go right with probability 2 - √2, for a
    value of -11.657. The tabular learners and ``solve`` see the cells.
    """
    return MDP.from_outcomes(
        state=[0, 0, 1, 1, 2, 2],
        action=["left", "right"] * 3,
        next_state=[0, 1, 2, 0, 1, 3],
        probability=1,
        reward=-1,
        start=0,
    ).with_features([1] * 4)
