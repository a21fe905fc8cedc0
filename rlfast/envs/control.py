"""Control problems with real-valued observations."""

from rlfast.simulators.compiled import CompiledEnv, built_in


def cart_pole(*, time_limit: int | None = 500) -> CompiledEnv:
    """Gymnasium's CartPole-v1, compiled: keep a pole upright on a cart, for 1 a step.

    States and observations are position, velocity, angle and angular velocity. Action 0 pushes
    left and 1 pushes right. Tabular learners reach it through ``rlfast.discretise``.
    """
    return built_in("cart_pole", time_limit)
