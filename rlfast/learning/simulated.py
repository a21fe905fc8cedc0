"""Pairs a tabular learner with a simulator for the kernels."""

from typing import Any

from rlfast import _core
from rlfast._fitting import given_target, q0_table
from rlfast.learners import Learner
from rlfast.learning.settings import kernel_settings
from rlfast.simulators.policies import target_table, weigher
from rlfast.simulators.simulation import Simulation


def on_simulator(simulation: Simulation, learner: Learner) -> _core.learn.Experiment:
    """The experiment that steps the simulation's environment."""
    simulation.require_env()
    tabulation = tabulation_of(simulation, learner, simulation._partition)
    if simulation.is_live:
        actions = tuple(simulation.actions)
        return _core.simulated.LiveExperiment(simulation._borrow, actions, tabulation)
    return _core.simulated.SimulatorExperiment(simulation.env._kernel, tabulation)


def tabulation_of(
    simulation: Simulation, learner: Learner, partition: Any
) -> _core.simulated.Tabulation:
    """The learner's table and policies; ``partition`` reads what the kernel is shown."""
    settings = kernel_settings(
        learner,
        q0_table=q0_table(simulation, learner),
        target_policy=target_table(simulation, given_target(learner)),
    )
    policy = getattr(learner, "policy", None)
    if not isinstance(policy, str | None):
        policy = weigher(simulation, policy, "policy")
    return _core.simulated.Tabulation(partition.kernel, simulation.n_states or 0, settings, policy)
