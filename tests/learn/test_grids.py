import pytest

import rlfast as rl


def test_moves_rewards_and_ends():
    grid = rl.envs.gridworld("S.G\n#X.", step=-1, goal=5, pit=-7)
    assert grid.states == [(0, 0), (0, 1), (0, 2), (1, 1), (1, 2)]
    assert grid.start.tolist() == [1, 0, 0, 0, 0]
    assert grid.outcomes((0, 0), "down") == grid.outcomes((0, 0), "up") == [(1, (0, 0), -1, False)]
    assert grid.outcomes((0, 1), "right") == [(1, (0, 2), 5, True)]
    assert grid.outcomes((0, 1), "down") == [(1, (1, 1), -7, True)]
    assert grid.is_deterministic


def test_a_slip_goes_the_opposite_way():
    grid = rl.envs.gridworld("X.G", slip=0.25)
    assert grid.outcomes((0, 1), "right") == [(0.75, (0, 2), 10, True), (0.25, (0, 0), -10, True)]
    assert not grid.is_deterministic


@pytest.mark.parametrize(
    "text", ["\ufeffS.G\r\n#X.\r\n", "\n  s . g \n\n  # x .\n", "S\t.\tG\n#\tX\t."]
)
def test_a_map_as_people_type_it(text):
    assert rl.envs.gridworld(text).grid == ("S.G", "#X.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("..\n.?", r"'\?' at cell \(1, 1\)"),
        ("...\n..", "row 1 .* 2 cells"),
        ("", "no floor"),
        ("#G", "no floor"),
    ],
)
def test_a_bad_map_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        rl.envs.gridworld(text)


def test_the_cliff_is_gymnasiums():
    ours, theirs = rl.envs.cliff_walking(), rl.MDP.from_gymnasium("CliffWalking-v1")
    for state in range(37):
        for action, name in enumerate(ours.actions):
            ((_, successor, *rest),) = theirs.outcomes(state, action)
            assert ours.outcomes(divmod(state, 12), name) == [(1, divmod(successor, 12), *rest)]
