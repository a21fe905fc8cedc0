"""Which column of a table plays which role."""

from collections.abc import Sequence

from rlfast.files.table import Table

# In lower case, without spaces or punctuation. A final ' or _ reads as "prime".
USUAL_NAMES = {
    "state": "state s from fromstate statefrom idstatefrom stateid currentstate obs observation",
    "action": "action a act idaction actionid",
    "next_state": "nextstate sp sprime stateprime s2 nexts snext statenext newstate to tostate "
    "stateto idstateto nextstateid successor nextobs obsnext nextobservation",
    "probability": "probability p prob pr transitionprobability transitionprob",
    "reward": "reward r rew",
    "reward_std": "rewardstd",
    "terminated": "terminated terminal isterminal termination done isdone",
    "truncated": "truncated truncation timeout",
    "episode": "episode episodeid ep trajectory trajectoryid",
}
_ROLE_OF = {
    name + plural: role
    for role, names in USUAL_NAMES.items()
    for name in names.split()
    for plural in ("", "s")[: 1 + (len(name) > 2)]
}


def simplify(name: str) -> str:
    """A column's name as ``USUAL_NAMES`` spells it."""
    name = name.strip().casefold()
    return "".join(filter(str.isalnum, name)) + "prime" * name.endswith(("'", "’", "′", "_"))


class Roles:
    """The roles that a reader needs, each with the name that the user gave its column, if any."""

    def __init__(self, **given: str | None) -> None:
        for role, name in given.items():
            if not isinstance(name, str | None):
                raise TypeError(f"{role} must be a column's name, not {type(name).__name__}")
        self._given = given

    def score(self, names: Sequence[str]) -> int:
        """How many roles a header would fill."""
        return sum(bool(columns) for columns in self.candidates(names).values())

    def candidates(self, names: Sequence[str]) -> dict[str, list[int]]:
        """For each role, the columns that could play it."""
        simple = list(map(simplify, names))

        def called(name: str) -> list[int]:
            exact = [column for column, found in enumerate(names) if found == name]
            return exact or [c for c, found in enumerate(simple) if found == simplify(name)]

        named = {role: called(name) for role, name in self._given.items() if name is not None}
        taken = {column for columns in named.values() for column in columns}
        free = [(column, name) for column, name in enumerate(simple) if column not in taken]
        return {
            role: named[role]
            if role in named
            else [column for column, name in free if name == simplify(role)]
            or [column for column, name in free if _ROLE_OF.get(name) == role]
            for role in self._given
        }

    def assign(self, table: Table, required: Sequence[str]) -> dict[str, int]:
        """The column of each role that has one."""
        found = self.candidates(table.names)
        for role, columns in found.items():
            given = self._given[role]
            if len(columns) > 1:
                rivals = " and ".join(repr(table.names[column]) for column in columns)
                raise ValueError(f"{table.source}: {rivals} could each be the {role}; name one")
            if not columns and (given is not None or role in required):
                lack = (
                    f"{given!r}" if given is not None else f"for the {role} (name it: {role}=...)"
                )
                raise ValueError(
                    f"{table.source} has no column {lack}; its header is {table.names!r:.300}"
                )
        assigned = {role: columns[0] for role, columns in found.items() if columns}
        if len(set(assigned.values())) < len(assigned):
            raise ValueError("one column is named for two roles")
        return assigned
