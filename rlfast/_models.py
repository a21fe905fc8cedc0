"""The kernels' views of an MDP, made once per model and dropped with it."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate
from weakref import WeakKeyDictionary

from rlfast import _core
from rlfast.mdp import MDP


def once_per_model[Derived, **How](
    derive: Callable[Concatenate[MDP, How], Derived],
) -> Callable[Concatenate[MDP, How], Derived]:
    """Cache ``derive(mdp)`` while the model lives.

    The result must not refer to the model, nor depend on any further arguments.
    """
    cache: WeakKeyDictionary[MDP, Derived] = WeakKeyDictionary()

    @wraps(derive)
    def cached(mdp: MDP, /, *args: How.args, **options: How.kwargs) -> Derived:
        if mdp in cache:
            return cache[mdp]
        # Threads may each derive one, but all get the first: lanes are shared by its identity.
        return cache.setdefault(mdp, derive(mdp, *args, **options))

    return cached


@once_per_model
def kernel_model(mdp: MDP) -> _core.model.Model:
    """A checked view of the model's arrays."""
    return _core.model.Model(mdp.n_actions, *mdp.dynamics, mdp.start)


@once_per_model
def kernel_sampler(mdp: MDP) -> _core.learn.Sampler:
    """The model's alias tables."""
    mdp.table_shape()
    return _core.learn.Sampler(kernel_model(mdp))
