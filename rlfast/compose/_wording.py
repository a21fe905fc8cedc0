"""A program as a numbered list of sentences."""

import re
from collections.abc import Sequence

from rlfast.compose._formula import as_text, number_text
from rlfast.compose.functions import START, Function, flattened


def explain(steps: Sequence[Function], columns: Sequence[str]) -> str:
    sentences: list[str] = []
    ends: list[int] = []  # the number of the last sentence of each chain that awaits its join
    holds = "input"
    for step in flattened(steps):
        if step._op == "input":
            ends.append(len(sentences))
            holds = "input"
            continue
        left, right = ends.pop() if step.takes == "pair" else 0, len(sentences)
        them = "the columns" if holds == "input" else "the results"
        if step._op == "foreign":
            sentence = step.sentence + f" (With steps {left} and {right}.)" * (step.takes == "pair")
        else:
            sentence = _filled(step, columns, left=str(left), right=str(right), them=them)
        if step.takes == "any" and holds != "scalar":
            sentence = f"For each of {them}: {sentence[:1].lower()}{sentence[1:]}"
        elif holds == "input" and ends and step.takes != "input" and them not in sentence:
            sentence = f"{START.sentence} {sentence}"
        holds = "scalar" if "scalar" in (holds, step.gives) else "vector"
        sentences.append(sentence)
    return "\n".join(f"{number}. {sentence}" for number, sentence in enumerate(sentences, 1))


def _filled(step: Function, columns: Sequence[str], **fields: str) -> str:
    if step._op == "shift" and step._tunable and max(step.constants) < 0:
        return f"Subtract {_listed([number_text(-c) for c in step.constants], ' in turn')}."
    fields["constants"] = _listed(list(map(number_text, step.constants)), " in turn")
    fields["columns"] = _listed([columns[j] for j in step.columns])
    fields["weighted"] = as_text([step], columns) if step._op == "project" else ""
    # A loaded sentence is untrusted, so it never goes through str.format.
    return re.sub(r"\{(\w+)\}", lambda found: fields.get(found[1], found[0]), step.sentence)


def _listed(items: Sequence[str], if_several: str = "") -> str:
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}{if_several}"
