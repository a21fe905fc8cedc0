"""Blackjack against a dealer with an infinite deck."""

from collections import defaultdict
from functools import cache
from itertools import product

from rlfast.mdp import MDP

_CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
_BUST = 22

_Hand = tuple[int, bool]  # the total, and whether an ace counts as 11 in it


def blackjack() -> MDP:
    """Sutton and Barto's example 5.1, as an exact model.

    A state is (the player's total, the dealer's open card, whether the player has a usable ace),
    as in Gymnasium, and the actions are "stick" and "hit". The dealer sticks on 17. A win pays 1
    and a loss -1. A natural counts as any other 21, as in ``Blackjack-v1`` with ``sab=False``.
    """
    start: dict[tuple[int, int, bool], float] = defaultdict(float)
    for first, second, shown in product(_CARDS, repeat=3):
        total, has_ace = _draw(_draw((0, False), first), second)
        start[total, shown, has_ace] += _CARDS[first] * _CARDS[second] * _CARDS[shown]

    hands = [(total, False) for total in range(4, 22)] + [(total, True) for total in range(12, 22)]
    rows = []
    for (total, has_ace), shown in product(hands, _CARDS):
        state = total, shown, has_ace
        payoffs: dict[int, float] = defaultdict(float)
        for dealer, chance in _dealer_totals(_draw((0, False), shown)).items():
            payoffs[1 if dealer == _BUST else (total > dealer) - (total < dealer)] += chance
        rows += [(state, "stick", state, chance, pay, True) for pay, chance in payoffs.items()]
        for card, chance in _CARDS.items():
            new_total, new_ace = _draw((total, has_ace), card)
            is_bust = new_total == _BUST
            after = state if is_bust else (new_total, shown, new_ace)
            rows.append((state, "hit", after, chance, -int(is_bust), is_bust))
    *columns, terminated = zip(*rows, strict=True)
    return MDP.from_outcomes(*columns, terminated=terminated, start=start)


def _draw(hand: _Hand, card: int) -> _Hand:
    total, has_ace = hand
    hard = total - 10 * has_ace + card
    is_usable = (has_ace or card == 1) and hard <= 11
    return min(hard + 10 * is_usable, _BUST), is_usable


@cache
def _dealer_totals(hand: _Hand) -> dict[int, float]:
    if hand[0] >= 17:
        return {hand[0]: 1.0}
    totals: dict[int, float] = defaultdict(float)
    for card, chance in _CARDS.items():
        for total, later in _dealer_totals(_draw(hand, card)).items():
            totals[total] += chance * later
    return totals
