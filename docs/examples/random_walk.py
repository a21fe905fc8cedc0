"""Sutton and Barto's figures 7.2 and 12.8: n-step and λ methods on the 19-state random walk."""

import warnings

import matplotlib.pyplot as plt
import numpy as np

import rlfast as rl

# As in the book, accumulating traces diverge where α is large.
warnings.filterwarnings("ignore", ".* runs diverged")

walk = rl.envs.random_walk(19)
truth = rl.evaluate(walk, "uniform", gamma=1).v
alphas = np.linspace(0, 1, 26)


def errors(**options: object) -> np.ndarray:
    """For each α, the RMS error over the states, averaged over the first ten episodes."""
    learners = rl.grid(rl.TD, policy="uniform", gamma=1, alpha=alphas, **options)
    studies = (
        rl.sweep(walk, learners, runs=40, episodes=e, seed=0, keep_q=True) for e in range(1, 11)
    )
    gaps = np.array([study.q[..., 0] - truth for study in studies])[..., ~walk.terminal]
    return np.sqrt(np.mean(np.clip(gaps, -9, 9) ** 2, axis=3)).mean(axis=(0, 2))


figure, (n_step, accumulating, true_online) = plt.subplots(
    1, 3, figsize=(13, 4), sharey=True, layout="constrained"
)
for n in 1, 2, 4, 8, 16, 32, 64:
    curve = errors(n=n)
    n_step.plot(alphas, curve, label=f"n = {n}")
    print(f"n = {n}: {curve.min():.3f} at α = {alphas[curve.argmin()]:.2f}")
for lam in 0, 0.4, 0.8, 0.9, 0.95:
    accumulating.plot(alphas, errors(lam=lam, trace="accumulating"), label=f"λ = {lam}")
    true_online.plot(alphas, errors(lam=lam), label=f"λ = {lam}")

for ax, title in (n_step, "n-step TD"), (accumulating, "TD(λ)"), (true_online, "True online TD(λ)"):
    ax.set(title=title, xlabel="α", ylim=(0.22, 0.56))
    ax.legend()
n_step.set_ylabel("RMS error over the first 10 episodes")
figure.savefig("random_walk.png", dpi=80)
