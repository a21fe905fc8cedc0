"""Monte Carlo tree search. With the same seed it gives the kernel's result, to the last bit."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast.reference._positions import Position, Rules, start_of
from rlfast.reference._random import Random
from rlfast.search.episodes import episode_of
from rlfast.search.options import SearchOptions, checked_evaluator
from rlfast.search.result import SearchResult

HASTE = 6


@dataclass(eq=False)
class Edge:
    """A move, and what is known of it. Values are for the player who makes it."""

    move: int
    prior: float = 0.0
    visits: int = 0
    mean: float = -math.inf
    is_proven: bool = False
    bootstraps: bool = False

    def add(self, gain: float, visits: int = 1) -> None:
        """Count some visits that each gained the same."""
        old = self.mean if self.visits else gain
        self.visits += visits
        if not self.is_proven:
            haste = HASTE if self.bootstraps else 1
            self.mean = old + (gain - old) * (visits * haste / (self.visits + visits * (haste - 1)))


@dataclass
class Node:
    """A position whose moves are listed. PUCT expects ``value`` of an untried one."""

    sign: int
    edges: list[Edge]
    value: float

    @property
    def visits(self) -> int:
        """The visits of all its edges."""
        return sum(edge.visits for edge in self.edges)

    @property
    def best_proven(self) -> float:
        """The greatest exact value among its edges."""
        return max((edge.mean for edge in self.edges if edge.is_proven), default=-math.inf)

    def is_proven(self, win: float) -> bool:
        """Whether ``best_proven`` is the value under perfect play."""
        return self.best_proven >= win or all(edge.is_proven for edge in self.edges)


@dataclass
class Descent:
    """The nodes, edges and rewards from the root to a leaf."""

    leaf: Position
    path: list[tuple[Node, Edge, float]] = field(default_factory=list)
    key: Any = None  # what the leaf's node is filed under; None if the game has ended


class Tree:
    """One thread's search."""

    def __init__(
        self, start: Position, rules: Rules, settings: dict[str, Any], evaluate: Any, thread: int
    ) -> None:
        self.start, self.rules, self.settings, self.evaluate = start, rules, settings, evaluate
        self.c: float = settings["c"]
        self.random = Random(settings["seed"], thread)
        self.nodes: dict[Any, Node] = {}
        self.arrivals = Counter[Any]()
        self.lowest, self.highest = math.inf, -math.inf
        self.root = self.expand(start, *(self.evaluations([start])[0] if evaluate else ()))

    def run(self, simulations: int) -> int:
        """Simulate until the budget is spent or the root is proven, and say how many times."""
        done = 0
        while done < simulations and not self.root.is_proven(self.rules.win):
            if self.evaluate:
                done += self.simulate_batch(min(simulations - done, self.settings["batch"]))
            else:
                descent = self.descend()
                has_ended = descent.key is None
                self.back_up(descent, 0.0 if has_ended else self.rollout(descent.leaf, self.random))
                done += 1
        return done

    def descend(self) -> Descent:
        """Select edges from the root down to a leaf."""
        descent, node = Descent(self.start.copy()), self.root
        uses_keys = self.rules.has_chance
        while True:
            edge = self.select(node)
            reward = descent.leaf.play(edge.move, self.random)
            descent.path.append((node, edge, reward))
            if descent.leaf.is_over:
                return descent
            key, child = descent.leaf.key, None
            if uses_keys:
                self.arrivals[key] += 1
                child = self.follow(key, self.arrivals[key] - 1, descent.leaf)
                # A state that may never recur shares a subtree with all that the actions lead to.
                if child is None and self.rules.is_continuous and not self.evaluate:
                    uses_keys = False
            if not uses_keys:
                key, child = edge, self.follow(edge, edge.visits, descent.leaf)
            if child is None:
                return replace(descent, key=key)
            node = child

    def follow(self, key: Any, visits: int, position: Position) -> Node | None:
        """A position's node. Rollouts give it one when it has had enough visits."""
        if key not in self.nodes and visits >= self.settings["expand_after"] and not self.evaluate:
            self.nodes[key] = self.expand(position)
        return self.nodes.get(key)

    def select(self, node: Node) -> Edge:
        """The first edge with the greatest score, of those that are not proven."""
        puct, total = self.settings["puct"], max(node.visits, 1)
        growth = math.sqrt(total) / 4 if self.rules.is_markov else math.log(total)
        weight = _single(math.sqrt(total if puct else growth)) * (self.c * self.scale())

        def score(edge: Edge) -> float:
            if puct:
                mean = edge.mean if edge.visits else node.value
                return mean + weight * (edge.prior / (1 + edge.visits))
            return edge.mean + weight * (1 / math.sqrt(edge.visits)) if edge.visits else math.inf

        return max((edge for edge in node.edges if not edge.is_proven), key=score)

    def scale(self) -> float:
        """A win if the game has one, and otherwise the range of the returns so far."""
        if self.rules.win < math.inf:
            return self.rules.win
        if self.lowest == self.highest:
            return max(abs(self.lowest), 1.0)
        return self.highest - self.lowest if self.lowest < self.highest else 1.0

    def expand(self, position: Position, weights: Any = None, value: float = 0.0) -> Node:
        """A node with the legal moves in random order."""
        moves = position.legal_moves()
        total = 0.0
        for move in moves if weights else ():
            total += weights[move]
        edges: list[Edge] = []
        for i, move in enumerate(moves):
            edges.append(Edge(move, _single(weights[move] / total if total else 1 / len(moves))))
            j = self.random.below(i + 1)
            edges[i], edges[j] = edges[j], edges[i]
        return Node(position.sign, edges, value)

    def rollout(self, position: Position, random: Random) -> float:
        """Player 0's discounted rewards from uniformly random moves to the end."""
        position, total, weight = position.copy(), 0.0, 1.0
        while not position.is_over:
            moves = position.legal_moves()
            total += weight * position.play(moves[random.below(len(moves))], random)
            weight *= self.rules.discount
        return total

    def back_up(self, descent: Descent, value: float) -> None:
        """Credit a path whose leaf is worth ``value`` to player 0."""
        is_exact = descent.key is None and self.settings["prove"] and not self.rules.has_chance
        for height, (node, edge, reward) in enumerate(reversed(descent.path)):
            if edge.is_proven:
                gain = edge.mean
            else:
                gain = node.sign * (reward + self.rules.discount * value)
            self.lowest, self.highest = min(self.lowest, gain), max(self.highest, gain)
            if is_exact:
                edge.is_proven, edge.mean = True, gain
            edge.bootstraps |= self.rules.is_markov and height > 0
            edge.add(gain)
            node.value += (gain - node.value) / (node.visits + 1)

            is_exact = edge.is_proven and node.is_proven(self.rules.win)
            if is_exact or node.best_proven > edge.mean:
                gain = node.best_proven
            if self.rules.is_markov:
                gain = max(other.mean for other in node.edges)
            value = node.sign * gain

    def simulate_batch(self, size: int) -> int:
        """Descend up to ``size`` times under virtual losses, then value the leaves together."""
        loss = -self.rules.win
        if loss == -math.inf:
            loss = self.lowest if self.lowest <= self.highest else 0.0
        truth: dict[Edge, tuple[int, float]] = {}
        ended: list[Descent] = []
        leaves: dict[Any, tuple[Descent, Random]] = {}
        for _ in range(size):
            descent = self.descend()
            for _, edge, _ in descent.path:
                truth.setdefault(edge, (edge.visits, edge.mean))
                edge.add(loss, self.settings["virtual_loss"])
            if descent.key is None:
                ended.append(descent)
            elif descent.key not in leaves:
                leaves[descent.key] = descent, Random(self.random.next())
        for edge, (visits, mean) in truth.items():
            edge.visits, edge.mean = visits, mean

        mix = self.settings["mix"]
        answers = self.evaluations([descent.leaf for descent, _ in leaves.values()])
        for (descent, random), (weights, value) in zip(leaves.values(), answers, strict=True):
            self.nodes[descent.key] = self.expand(descent.leaf, weights, value)
            played = self.rollout(descent.leaf, random) if mix else 0.0
            self.back_up(descent, (1 - mix) * (descent.leaf.sign * value) + mix * played)
        for descent in ended:
            self.back_up(descent, 0.0)
        return len(leaves) + len(ended)

    def evaluations(self, positions: list[Position]) -> list[tuple[list[float], float]]:
        """The evaluator's weights and value for each position."""
        if not positions:
            return []
        weights, values = self.evaluate([position.shown() for position in positions])
        values = np.clip(values, -self.rules.win, self.rules.win)
        return list(zip(weights.tolist(), values.tolist(), strict=True))


def mcts(
    problem: Any,
    *,
    simulations: int,
    state: Any = None,
    gamma: float | None = None,
    horizon: int | None = None,
    **options: Any,
) -> SearchResult:
    """The twin of ``rlfast.mcts``, with no limit on time or memory."""
    simulations = _checks.integer("simulations", simulations, 1)
    chosen = SearchOptions(**options)
    settings = chosen.settings()
    start, rules = start_of(problem, episode_of(problem, state, gamma, horizon))
    if start.is_over:
        raise ValueError("the game is over, so there is no move to search for")
    evaluate = None
    if chosen.evaluator is not None:
        evaluate = checked_evaluator(chosen.evaluator, len(rules.actions), rules.show)

    n_trees = 1 if evaluate else settings["threads"]
    trees = [Tree(start, rules, settings, evaluate, thread) for thread in range(n_trees)]
    done = sum(tree.run(len(range(i, simulations, n_trees))) for i, tree in enumerate(trees))
    root = _pooled([tree.root for tree in trees])
    is_proven = root.is_proven(rules.win)
    moves = [(edge.move, edge.visits, edge.mean, edge.is_proven) for edge in root.edges]
    best = _best(root, rules.win).move
    return SearchResult._from_moves(
        rules.actions, moves, best, is_proven, done, 0, settings["seed"]
    )


def _pooled(roots: list[Node]) -> Node:
    totals: dict[int, Edge] = {}
    for edge in (edge for root in roots for edge in root.edges):
        total = totals.setdefault(edge.move, Edge(edge.move))
        if edge.is_proven and not total.is_proven:
            total.is_proven, total.mean = True, edge.mean
        if edge.visits:
            total.add(edge.mean, edge.visits)
    return replace(roots[0], edges=[totals[move] for move in sorted(totals)])


def _best(root: Node, win: float) -> Edge:
    """The most visited edge that is not proven, unless a proven one is worth more."""
    proven = [edge for edge in root.edges if edge.is_proven]
    unproven = [edge for edge in root.edges if not edge.is_proven]
    surest = max(proven, key=lambda edge: (edge.mean, edge.visits), default=None)
    if surest and root.is_proven(win):
        return surest
    favourite = max(unproven, key=lambda edge: (edge.visits, edge.mean))
    return surest if surest and surest.mean > max(favourite.mean, -win) else favourite


def _single(number: float) -> float:
    """The kernel keeps some numbers in single precision."""
    return float(np.float32(number))
