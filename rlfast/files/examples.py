"""Tables of numeric features and one target column."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rlfast._types import Floats
from rlfast.files.roles import Roles
from rlfast.files.sources import open_table
from rlfast.files.table import as_numbers, missing
from rlfast.mdp.encoding import encode


class Examples(NamedTuple):
    """The names of the features, their values as (rows, features), and the target of each row."""

    names: list[str]
    X: Floats
    y: Any  # integers, floats, or the names of classes


def read_examples(
    source: Any, target: str, features: Sequence[str] | None = None, decimal: str | None = None
) -> Examples:
    """Read a table as ``read_mdp`` does. By default every other named column is a feature."""
    wanted = Roles(target=target, **{f"feature {name!r}": name for name in features or ()})

    def score(names: Sequence[str]) -> float:
        return wanted.score(names) * sum(map(bool, names))

    with open_table(source, score, decimal) as table:
        place, *chosen = wanted.assign(table, ()).values()
        chosen = chosen or [c for c, name in enumerate(table.names) if name and c != place]
        if not chosen:
            raise ValueError(f"{table.source} has no column but {target!r}")
        columns = table.read([[place]], chosen)
        table.refuse(missing(columns[place]), place, "a target")
        classes, (indices,) = encode("target", columns[place])
        y = np.array(classes[:])[indices]
        if y.dtype.kind == "U":
            is_number = ~np.isnan(as_numbers([str(label).replace(",", ".") for label in classes]))
            if is_number.mean() > 0.5:  # the others are then bad cells, not classes
                y = table.read([], [place, *chosen])[place]
        return Examples(
            [table.names[c] for c in chosen], np.column_stack([columns[c] for c in chosen]), y
        )
