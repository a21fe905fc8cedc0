"""Compiled and live environments, and `Agent`."""

import subprocess
from functools import cache, partial
from pathlib import Path
from typing import Any

import gymnasium

import rlfast as rl
from bench.surface.case import FIXED, Call, Case, Size, changing, each, fixed, member, members, slow
from bench.surface.inputs import GAMMA, kept, new_folder, pole_pairs, roads
from bench.surface.learning import DEAR_STEPS, PAIRS, Q_LEARNING, REINFORCE, STEPS, for_steps
from bench.surface.models import FEW_STATES, STATES
from rlfast import _core
from rlfast.simulators import OK, TERMINATED

LIVE_STEPS = Size("steps", 20, 1000, 10**13)
CALLS = Size("calls", 5, 2000)
CELLS = Size("cells", 16, 20_000)
NETWORK = rl.Reinforce(gamma=GAMMA, hidden=24)


def binned_pole(cells: int = 1000) -> rl.simulators.Simulation:
    high = [2.4, 3, 0.21, 3]
    return rl.discretise(
        rl.envs.cart_pole(), [2, 2, 4, cells // 16], low=[-x for x in high], high=high
    )


def mountain_car() -> rl.simulators.Simulation:
    return rl.discretise("MountainCar-v0", 20)


def reset(state: Any, random: int, out: Any, parameters: Any) -> int:
    return OK


def step(state: Any, action: int, random: int, out: Any, parameters: Any) -> int:
    state.queue = max(state.queue + (random / 2.0**64 < 0.6) - action, 0)
    out.key, out.reward = state.queue, -state.queue - 2 * action
    return TERMINATED if state.queue > 200 else OK


@cache
def gambler_library() -> Path:
    source, library = Path(__file__).parents[2] / "docs/examples/gambler.c", new_folder() / "g.so"
    flags = ["-O2", "-shared", "-fPIC", f"-I{rl.get_include()}"]
    subprocess.run(["cc", *flags, source, "-o", library], check=True)
    return library


def step_the_pole(n: int) -> Call:
    pole = rl.envs.cart_pole()
    state, _ = pole.reset(seed=0)
    return each(lambda seed: pole.step(state, 1, seed=seed), range(n))


def wander(env: gymnasium.Env, steps: int) -> float:
    total, _ = 0.0, env.reset(seed=0)
    for _ in range(steps):
        _, reward, terminated, truncated, _ = env.step(0)
        total += reward
        if terminated or truncated:
            env.reset()
    return total


def new_agent() -> rl.Agent:
    return rl.Agent(["hold", "buy", "sell"], Q_LEARNING, seed=0)


def trade(agent: rl.Agent, steps: int) -> rl.Agent:
    """Every observation is a new tuple."""
    for day in range(steps):
        agent.observe(("day", day + 1), float(agent.act(("day", day)) == "buy"), False)
    return agent


@kept
def agent(states: int) -> rl.Agent:
    return trade(new_agent(), states)


def ask_the_agent(method: str, n: int) -> Call:
    return each(getattr(agent(n), method), [("day", day) for day in range(n)])


def act_on_the_pole(make: Call, learner: Any, n: int) -> Call:
    return each(rl.train(make(), learner, steps=200, seed=0).action, pole_pairs(n)[0])


CASES = [
    fixed("get_include", rl.get_include),
    fixed("CompiledEnv", rl.CompiledEnv, _core.simulator.cart_pole, state_dtype=float),
    *slow(
        Case(
            "CompiledEnv.from_library",
            FIXED,
            lambda _: partial(
                rl.CompiledEnv.from_library, gambler_library(), "gambler", parameters=0.45
            ),
        ),
        fixed(
            "CompiledEnv.from_numba",
            rl.CompiledEnv.from_numba,
            reset,
            step,
            state={"queue": int},
            n_actions=2,
        ),
    ),
    member("CompiledEnv.reset", FIXED, lambda _: rl.envs.cart_pole(), seed=0),
    Case("CompiledEnv.step", CALLS, step_the_pole),
    fixed(
        "CompiledEnv.legal_actions",
        rl.envs.cart_pole().legal_actions,
        rl.envs.cart_pole().reset(seed=0)[0],
    ),
    Case(
        "check_env: compiled",
        LIVE_STEPS._replace(endless=10**7),
        lambda n: partial(rl.check_env, rl.envs.cart_pole(), steps=n),
    ),
    Case(
        "check_env: live",
        Size("steps", 20, 300, 10**7),
        lambda n: partial(rl.check_env, mountain_car(), steps=n),
    ),
    Case("discretise", CELLS, lambda n: partial(binned_pole, n)),
    *members("Simulation", CELLS, binned_pole, "states table_shape require_discrete require_env"),
    Case("train: binned cart-pole", STEPS, for_steps(rl.train, binned_pole, Q_LEARNING)),
    Case("train: cart-pole, linear", DEAR_STEPS, for_steps(rl.train, rl.envs.cart_pole, REINFORCE)),
    Case("train: cart-pole, network", DEAR_STEPS, for_steps(rl.train, rl.envs.cart_pole, NETWORK)),
    Case("train: live", LIVE_STEPS, for_steps(rl.train, mountain_car, Q_LEARNING)),
    Case(
        "train: live, network", LIVE_STEPS, for_steps(rl.train, lambda: "MountainCar-v0", NETWORK)
    ),
    Case(
        "sweep: 8 runs, binned cart-pole",
        DEAR_STEPS,
        for_steps(rl.sweep, binned_pole, Q_LEARNING, runs=8),
    ),
    Case("sweep: 2 runs, live", LIVE_STEPS, for_steps(rl.sweep, mountain_car, Q_LEARNING, runs=2)),
    Case(
        "imitate: cart-pole, network",
        PAIRS,
        lambda n: partial(
            rl.imitate, rl.envs.cart_pole(), NETWORK, *pole_pairs(n), epochs=5, seed=0
        ),
    ),
    Case("Run.action: binned", CALLS, partial(act_on_the_pole, binned_pole, Q_LEARNING)),
    Case("PolicyRun.action: network", CALLS, partial(act_on_the_pole, rl.envs.cart_pole, NETWORK)),
    Case(
        "Run.to_frame: binned",
        CELLS,
        lambda n: rl.train(binned_pole(n), Q_LEARNING, steps=200, seed=0).to_frame,
    ),
    Case("to_gymnasium", STATES, lambda n: partial(rl.to_gymnasium, roads(n))),
    Case("to_gymnasium: stepped", CALLS, lambda n: lambda: wander(rl.to_gymnasium(roads(70)), n)),
    fixed("Agent", new_agent),
    *changing(
        Case("Agent.act", CALLS, lambda n: each(new_agent().act, range(n))),
        Case("Agent.observe: after act", CALLS, lambda n: partial(trade, new_agent(), n)),
    ),
    Case("Agent.action: every state", FEW_STATES, partial(ask_the_agent, "action")),
    Case("Agent.value: every state", FEW_STATES, partial(ask_the_agent, "value")),
    member("Agent.result", FEW_STATES, agent),
]
