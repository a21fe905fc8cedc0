"""ICU-Sepsis: a sweep's speed beside Numba's, and one whole setting of the published study.

Usage: python -m bench.icu_sepsis ARCHIVE [--study PICTURE]

ARCHIVE is icu-sepsis-csv-tables.tar.gz from github.com/icu-sepsis/icu-sepsis (Choudhary, Gupta
and Thomas 2024, arXiv 2406.05646).
"""

import argparse
import resource
import tarfile
import time
from pathlib import Path

import numpy as np

import rlfast as rl
from bench.harness import print_table, ratio

DEATH, SURVIVAL, ABSORBING = 713, 714, 715


def read(archive: Path) -> rl.MDP:
    names = "transitionFunction.csv", "rewardFunction.csv", "initialStateDistribution.csv"
    with tarfile.open(archive) as tar:
        members = {Path(member.name).name: member for member in tar}
        P, R, start = (
            np.loadtxt(tar.extractfile(members[n]), delimiter=",", ndmin=2) for n in names
        )
    return rl.MDP.from_arrays(P, R, start=start, terminal=[DEATH, SURVIVAL, ABSORBING])


def race(mdp: rl.MDP) -> None:
    from bench import sweep, workloads
    from bench.peers import numba_q

    # Numba's loop starts uniformly over a list of states, so both sides do.
    tables = workloads.from_mdp(mdp)
    ours = sweep.ours(workloads.to_mdp(tables), rl.QLearning(**sweep.RATES), steps=200_000)
    theirs = sweep.theirs(numba_q.tuned, tables, runs=8, steps=200_000)
    row = ["ICU-Sepsis", theirs, ours, ratio(theirs / ours)]
    print_table("One core: ns per step", ["Model", "Numba tuned", "rlfast", "Ratio"], [row])


def study(mdp: rl.MDP, picture: Path) -> None:
    learner = rl.QLearning(gamma=1, alpha=0.0025, epsilon=rl.Linear(1, 0.001, episodes=50_000))
    began = time.perf_counter()
    result = rl.sweep(mdp, learner, runs=1000, episodes=500_000, seed=0)
    seconds = time.perf_counter() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    best = rl.solve(mdp, gamma=1).start_value
    print(f"{result.steps.sum():,} steps in {seconds:.0f} s, with a peak of {peak:.0f} MiB")
    print(f"survival over the last tenth {result.scores(last=0.1).mean():.4f}; optimum {best:.6f}")

    ax = result.plot()
    ax.axhline(best, color="gray", linestyle=":")
    ax.set(title="ICU-Sepsis, 1,000 runs (dotted: the optimum)", ylabel="survival")
    ax.figure.savefig(picture, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--study", type=Path, metavar="PICTURE", help="run the study and plot it")
    arguments = parser.parse_args()
    mdp = read(arguments.archive)
    if arguments.study:
        study(mdp, arguments.study)
    else:
        race(mdp)


if __name__ == "__main__":
    main()
