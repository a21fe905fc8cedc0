"""A folder that keeps a sweep's finished parts."""

from dataclasses import replace
from pathlib import Path

from rlfast._archive import fingerprint, load
from rlfast._types import PathLike
from rlfast.learning.parts import Plan, Records


class Checkpoint:
    """The folder holds the plan, and a file for each part. Every file is written atomically."""

    def __init__(self, folder: PathLike, plan: Plan, *, is_seed_free: bool) -> None:
        self.folder, self.plan = Path(folder).expanduser(), plan
        self.folder.mkdir(parents=True, exist_ok=True)
        plan_file = self.folder / "plan.rlfast"
        if not plan_file.exists():
            if self._part_files():
                raise ValueError(f"the checkpoint {folder} holds parts but no {plan_file.name}")
            plan.save(plan_file)
            return
        saved = load(plan_file)
        if is_seed_free and isinstance(saved, Plan):
            self.plan = replace(plan, seed=saved.seed)
        if fingerprint(saved) != fingerprint(self.plan):
            raise ValueError(
                f"the checkpoint {folder} belongs to a sweep with another problem, learners, "
                "runs, budget, seed or records; choose a new folder"
            )

    def restore(self, records: Records) -> None:
        """Copy the finished parts into the records of all the jobs."""
        for file in self._part_files():
            part = load(file)
            try:
                part.require_fit(self.plan, len(part.jobs))
                records.absorb(part)
            except (AttributeError, IndexError, TypeError, ValueError) as error:
                raise ValueError(f"{file} is no part of this sweep; remove it") from error

    def keep(self, part: Records) -> None:
        """Save a finished part."""
        part.save(self.folder / f"part-{part.jobs[0]}.rlfast")

    def _part_files(self) -> list[Path]:
        return sorted(self.folder.glob("part-*.rlfast"))
