"""Monte Carlo tree search, in games and in decision problems."""

from rlfast.search.options import SearchOptions
from rlfast.search.result import SearchResult
from rlfast.search.tree_search import TreeSearch, mcts

__all__ = ["SearchOptions", "SearchResult", "TreeSearch", "mcts"]
