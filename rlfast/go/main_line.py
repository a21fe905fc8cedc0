"""From the bytes of an SGF file to the main line of each game, and from that to a board."""

import contextlib
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from rlfast import _checks, _core
from rlfast._extras import import_extra
from rlfast.go.board import Board
from rlfast.go.points import BLACK, WHITE

MAX_MOVES = 10_000

type Node = dict[str, list[bytes]]

_CHARSET = re.compile(rb"CA\s*\[([\w-]{1,30})\]")
# A game begins with a property of the root or of the game as a whole, and a variation does not.
_BEFORE_A_GAME = re.compile(
    rb"(?=\(\s*;\s*(?:AP|CA|FF|GM|ST|SZ|AN|CP|DT|EV|GN|HA|KM|PB|PC|PW|RE|RU|SO|TM|US)\s*\[)"
)
_SETUP = {"AE": None, "AB": BLACK, "AW": WHITE}


class BadMove(ValueError):
    """A game cannot be replayed because of the move with this ``number``, counted from 1."""

    def __init__(self, number: int, reason: object) -> None:
        super().__init__(str(reason))
        self.number = number


class MainLine:
    """The nodes of a game, taking the first variation at each choice."""

    def __init__(self, tree: Any) -> None:
        self._nodes: list[Node] = list(_grammar().main_sequence_iter(tree))

    def text(self, name: str) -> str | None:
        """The first value of a property, or None if it is missing or blank."""
        for node in self._nodes:
            if name in node:
                return str(_grammar().simpletext_value(node[name][0]).decode()).strip() or None
        return None

    def replay(self, limit: int | None = None) -> Board:
        """The board after all the moves, or after ``limit`` of them.

        Raises:
            ValueError: The game breaks the rules or the format.
        """
        if self._number("GM", int, 1) != 1:
            raise ValueError("it is not a game of Go")
        size = self._number("SZ", _square_size, 19)
        _checks.integer("size", size, _core.go.MIN_SIZE, _core.go.MAX_SIZE)
        stones, moves = self._stones_and_moves(size, limit)
        black, white = ([p for p, held in stones.items() if held == c] for c in (BLACK, WHITE))
        first = moves[0][0] if moves else self._first_player()
        board = Board(size, self._komi(), black=black, white=white, to_play=first)
        try:
            board._replay(moves[:limit])
        except ValueError as error:
            raise BadMove(len(board.moves) + 1, error) from None
        if limit is not None and limit < len(moves):
            board.resume(moves[limit][0])
        return board

    def _stones_and_moves(
        self, size: int, limit: int | None
    ) -> tuple[dict[int, int | None], list[tuple[int, int]]]:
        """The owners of the points that are set up, and the moves up to one past the limit."""
        stones: dict[int, int | None] = {}
        moves: list[tuple[int, int]] = []
        move_at = _moves_by_name(size)
        for node in self._nodes:
            if not _SETUP.keys().isdisjoint(node) and (changes := _setup(node, size)):
                if moves:
                    raise BadMove(len(moves), "stones are added or removed after it")
                stones |= changes
            if not (names := node.get("B") or node.get("W")):
                continue
            if len(names) > 1 or ("B" in node and "W" in node):
                raise BadMove(len(moves) + 1, "its node has two moves")
            if (move := move_at.get(names[0].strip())) is None:
                raise BadMove(len(moves) + 1, "it is not a point of the board")
            moves.append((BLACK if "B" in node else WHITE, move))
            if limit is not None and len(moves) > limit:
                break
            if len(moves) > MAX_MOVES:
                raise ValueError(f"it has more than {MAX_MOVES:,} moves")
        return stones, moves

    def _first_player(self) -> int:
        """Who is to play in a record that has no moves."""
        if (turn := self.text("PL")) is None:
            return WHITE if self._number("HA", int, 0) >= 2 and self.text("AB") else BLACK
        return WHITE if turn.upper() in ("W", "2") else BLACK

    def _komi(self) -> float:
        komi = self._number("KM", float, 0.0)
        programs = b" ".join(self._nodes[0].get("AP", ()))
        if abs(komi) < 100 or b"foxwq" not in programs.lower():
            return komi
        # The Fox server writes hundredths: of a point, as in 650, or of a stone, as in 375.
        return komi / 50 if komi % 50 else komi / 100

    def _number[Number](self, name: str, read: Callable[[str], Number], usual: Number) -> Number:
        if (text := self.text(name)) is None:
            return usual
        try:
            return read(text)
        except ValueError:
            raise ValueError(f"{name}[{text:.30}] is not valid") from None


def main_lines(data: bytes) -> Iterator[MainLine | ValueError]:
    """Each game in a file, or the reason why it cannot be parsed."""
    data = _as_utf8(data)
    try:
        trees = _grammar().parse_sgf_collection(data)
    except ValueError:
        # A missing bracket makes a game swallow the next ones, so the file is cut between games.
        for part in _BEFORE_A_GAME.split(data):
            yield from _up_to_a_fault(part)
    else:
        yield from map(MainLine, trees)


def _up_to_a_fault(data: bytes) -> Iterator[MainLine | ValueError]:
    """After a fault, the variations of the broken game would pass for games."""
    start = 0
    while True:
        tokens, end = _grammar().tokenise(data, start)
        if not tokens:
            return
        try:
            yield MainLine(_grammar().parse_sgf_game(data[start:end]))
        except ValueError as error:
            yield error
            return
        start = end


def _as_utf8(data: bytes) -> bytes:
    """In Shift JIS, GBK and Big5, half of a character can be the byte of a backslash or bracket.

    UTF-8 is tried before the declared charset, which is often wrong. SGF's default is Latin-1.
    """
    declared = _CHARSET.findall(data)[:1]
    for charset in b"utf-8", *declared:
        with contextlib.suppress(LookupError, UnicodeError):
            return data.decode(charset.decode()).encode()
    return data.decode("latin-1").encode()


def _square_size(text: str) -> int:
    (size,) = {int(side) for side in text.split(":", 1)}
    return size


def _setup(node: Node, size: int) -> dict[int, int | None]:
    """The new owner of each point that a node sets up."""
    return {
        point: owner
        for name, owner in _SETUP.items()
        for point in _points(name, node.get(name, []), size)
    }


def _points(name: str, values: list[bytes], size: int) -> list[int]:
    """The points of a list, in which ``aa:cc`` is a rectangle."""
    points: list[int] = []
    for value in filter(None, map(bytes.strip, values)):
        corners = [_moves_by_name(size).get(corner, size * size) for corner in value.split(b":")]
        if len(corners) > 2 or size * size in corners:
            raise ValueError(f"{name}[{value.decode():.30}] is not on the board")
        rows, columns = (
            range(min(lines), max(lines) + 1)
            for lines in zip(*(divmod(corner, size) for corner in corners), strict=True)
        )
        points += (row * size + column for row in rows for column in columns)
    return points


@cache
def _moves_by_name(size: int) -> dict[bytes, int]:
    """A point is a letter for its column and one for its row, from the top left."""
    letters = range(ord("a"), ord("a") + size)
    names = [bytes([column, row]) for row in letters for column in letters]
    return {name: move for move, name in enumerate(names)} | dict.fromkeys([b"", b"tt"], len(names))


def _grammar() -> Any:
    return import_extra("sgfmill.sgf_grammar", "go")
