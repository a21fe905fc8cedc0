"""Control problems with real-valued observations."""

from rlfast import _core
from rlfast.simulators import CompiledEnv


def cart_pole(*, time_limit: int | None = 500) -> CompiledEnv:
    """Gymnasium's CartPole-v1, compiled: keep a pole upright on a cart, for 1 a step.

    States and observations are position, velocity, angle and angular velocity. Action 0 pushes
    left and 1 pushes right. Tabular learners reach it through ``rlfast.discretise``.
    """
    return CompiledEnv(_cart_pole, time_limit=time_limit, state_dtype=float, name="cart_pole")


def _cart_pole() -> object:
    return _core.simulator.cart_pole()
