"""Tree search against OpenSpiel's MCTS bots: speed, and strength at equal simulations.

Usage: python -m bench.search [speed] [strength]
"""

import math
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.algorithms import mcts as python_mcts

import rlfast as rl
from bench.harness import best_time, print_table, ratio, run_sections
from rlfast import games
from rlfast.reference import games as python_games
from rlfast.search.options import DEFAULT_C

C = DEFAULT_C["uct"]
COMPILED = {"connect_four": games.ConnectFour, "tic_tac_toe": games.TicTacToe}
ADAPTED = {"tic_tac_toe": 1000, "connect_four": 1000, "hex": 1000, "othello": 200, "backgammon": 30}
PLANNING_BUDGETS = 1000, 10_000, 100_000, 1_000_000
MIDDLE_GAME = [3, 3, 2, 4, 4, 2, 3, 3, 1, 0]


def cpp_bot(game: Any, simulations: int, *, solve: bool = False, seed: int = 0) -> Any:
    """OpenSpiel's C++ bot, with one random rollout a leaf."""
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(game, rollouts, C, simulations, 4000, solve, seed, False)


def python_bot(game: Any, simulations: int, evaluator: Any = None) -> Any:
    """OpenSpiel's Python bot: with rollouts, or with PUCT and an evaluator."""
    rule = python_mcts.SearchNode.puct_value if evaluator else python_mcts.SearchNode.uct_value
    evaluator = evaluator or python_mcts.RandomRolloutEvaluator(1)
    return python_mcts.MCTSBot(game, C, simulations, evaluator, False, child_selection_fn=rule)


class FlatEvaluator(python_mcts.Evaluator):
    """Uniform priors and values of 0, which leave only the search to be timed."""

    def evaluate(self, state: Any) -> list[float]:
        return [0.0, 0.0]

    def prior(self, state: Any) -> list[tuple[int, float]]:
        moves = state.legal_actions()
        return [(move, 1 / len(moves)) for move in moves]


def rate(search: Callable[[], object], simulations: int) -> float:
    """Simulations a second. Short searches are timed more often."""
    return simulations / best_time(search, 3 if simulations > 2000 else 10).seconds


def our_rate(problem: Any, simulations: int, **options: Any) -> float:
    """Proofs are off here and in the peers, since they end a search before its budget."""
    search = partial(rl.mcts, problem, simulations=simulations, prove=False, seed=0, **options)
    return rate(search, simulations)


def compared(name: str, simulations: int, ours: float, bot: Any, state: Any) -> list[object]:
    theirs = rate(partial(bot.mcts_search, state), simulations)
    return [name, simulations, ours, theirs, ratio(ours / theirs)]


def compiled_rows() -> Iterator[list[object]]:
    for name, moves, budgets in (
        ("connect_four", [], [100, 1000, 10_000, 100_000]),
        ("connect_four", MIDDLE_GAME, [20_000]),
        ("tic_tac_toe", [], [100, 1000, 100_000]),
    ):
        game = pyspiel.load_game(name)
        state = game.new_initial_state()
        for move in moves:
            state.apply_action(move)
        label = f"{name}, move {len(moves) + 1}"
        for n in budgets:
            yield compared(label, n, our_rate(COMPILED[name](moves), n), cpp_bot(game, n), state)


def python_rows() -> Iterator[list[object]]:
    from open_spiel.python.games import tic_tac_toe  # noqa: F401  (registers the game)

    n = 1000
    game = pyspiel.load_game("python_tic_tac_toe")
    state = game.new_initial_state()
    yield compared("a game in Python", n, our_rate(state, n), python_bot(game, n), state)

    game = pyspiel.load_game("connect_four")
    state = game.new_initial_state()
    ours = our_rate(games.ConnectFour(), n, evaluator=flat_evaluator)
    yield compared("an evaluator in Python", n, ours, python_bot(game, n, FlatEvaluator()), state)
    yield compared("a compiled game", n, our_rate(state, n), python_bot(game, n), state)


def adapter_rows() -> Iterator[list[object]]:
    for name, n in ADAPTED.items():
        game = pyspiel.load_game(name)
        state = game.new_initial_state()
        while state.is_chance_node():
            state.apply_action(state.legal_actions()[0])
        yield compared(name, n, our_rate(state, n), cpp_bot(game, n), state)


def flat_evaluator(positions: list[Any]) -> tuple[Any, Any]:
    return np.ones((len(positions), 7)), np.zeros(len(positions))


def other_rows() -> Iterator[list[object]]:
    lake = rl.MDP.from_gymnasium("FrozenLake8x8-v1")
    pole = rl.envs.cart_pole()
    for name, problem, n, options in (
        ("Connect Four", games.ConnectFour(), 1_000_000, {}),
        ("Connect Four, 2 threads", games.ConnectFour(), 1_000_000, {"threads": 2}),
        ("Connect Four in plain Python", python_games.ConnectFour(), 300, {}),
        ("FrozenLake 8x8, γ 0.99", lake, 100_000, {"gamma": 0.99}),
        ("Cart-pole, γ 0.99", pole, 100_000, {"gamma": 0.99, "state": pole.reset(seed=0)[0]}),
    ):
        yield [name, n, our_rate(problem, n, **options)]


def accuracy_rows() -> Iterator[list[object]]:
    """The mean error of the root's value over five seeds, against backward induction."""
    lake = rl.MDP.from_gymnasium("FrozenLake-v1")
    for name, mdp, state, gamma, horizon in (
        ("FrozenLake, 25 steps", lake, 0, 1, 25),
        ("Forest, γ 0.9, 20 steps", rl.envs.forest(), 0, 0.9, 20),
    ):
        plan = {"gamma": gamma, "horizon": horizon}
        exact = float(rl.solve(mdp, **plan).v[0, state])
        search = partial(rl.mcts, mdp, state=state, **plan)
        errors = [
            statistics.mean(abs(search(simulations=n, seed=s).value - exact) for s in range(5))
            for n in PLANNING_BUDGETS
        ]
        yield [name, exact, *errors]


def match(n_games: int, simulations: int, *, prove: bool) -> list[object]:
    """Connect Four against the C++ bot, with alternating colours and a new tree for each move."""
    game = pyspiel.load_game("connect_four")
    results = Counter[float]()
    seconds = [0.0, 0.0]
    for index in range(n_games):
        bot = cpp_bot(game, simulations, solve=prove, seed=index)
        state, board, us = game.new_initial_state(), games.ConnectFour(), index % 2
        while not state.is_terminal():
            began, is_ours = time.process_time(), board.to_play == us
            if is_ours:
                seed = 100 * index + state.move_number()
                move = rl.mcts(board, simulations=simulations, prove=prove, seed=seed).action
            else:
                move = bot.step(state)
            seconds[is_ours] += time.process_time() - began
            state.apply_action(move)
            board.play(move)
        results[state.returns()[us]] += 1
    points = (np.array(list(results.elements())) + 1) / 2
    score = f"{points.mean():.1%} ± {1.96 * points.std(ddof=1) / math.sqrt(n_games):.1%}"
    counts = results[1], results[0], results[-1]
    return ["on" if prove else "off", simulations, *counts, score, ratio(seconds[0] / seconds[1])]


def speed() -> None:
    header = ["Search", "Simulations", "rlfast, per s", "OpenSpiel, per s", "Ratio"]
    print_table("Compiled games", header, compiled_rows())
    print_table("With Python in the loop", header, python_rows())
    print_table("OpenSpiel's games", header, adapter_rows())
    print_table("Other searches", header[:3], other_rows())


def strength() -> None:
    header = ["Proofs", "Simulations", "Won", "Drawn", "Lost", "Score", "Speed"]
    print_table("Strength", header, (match(200, 1000, prove=prove) for prove in (False, True)))
    header = ["Model", "Optimum", *(f"{n:,}" for n in PLANNING_BUDGETS)]
    print_table("Error of the root's value", header, accuracy_rows())


def main() -> None:
    run_sections(speed, strength)


if __name__ == "__main__":
    main()
