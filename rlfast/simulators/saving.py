"""What a saved file can say of an environment, given that it holds no code."""

import hashlib
from typing import Any

from rlfast.simulators.compiled import BUILT_IN, CompiledEnv, built_in


def record_of_env(env: Any) -> Any:
    """What ``env_of_record`` makes the environment again from, or None if nothing can."""
    if isinstance(env, CompiledEnv) and BUILT_IN.get(env.name) is env._definition:
        return {"name": env.name, "time_limit": env.time_limit}
    return _plain_id(env)


def env_of_record(record: Any) -> Any:
    """A built-in environment, a Gymnasium id, or None."""
    return built_in(**record) if isinstance(record, dict) else _plain_id(record)


def options_of(env: Any) -> str:
    """A digest of the settings that tell an environment from others of its name."""
    if isinstance(env, CompiledEnv):
        options: Any = env._parameters, env.time_limit
    else:
        spec = getattr(env, "spec", None)
        options = str(env), spec and (spec.kwargs, spec.max_episode_steps)
    return hashlib.sha256(repr(options).encode()).hexdigest()[:16]


def _plain_id(value: object) -> str | None:
    """Gymnasium imports the module that an id names before a colon, which no file may cause."""
    return value if isinstance(value, str) and ":" not in value else None
