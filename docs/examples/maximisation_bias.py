"""Sutton and Barto's figure 6.5: a maximum over noisy values lures Q-learning to the left."""

import matplotlib.pyplot as plt

import rlfast as rl
from rlfast.plotting import learning_curves

learners = [kind(gamma=1, alpha=0.1, epsilon=0.1) for kind in (rl.QLearning, rl.DoubleQLearning)]
study = rl.sweep(rl.envs.maximisation_bias(), learners, runs=10_000, episodes=300, seed=0)
goes_left = 100 * (study.lengths - 1)  # going left takes a second step
print("Percent left in episodes 20 and 300:", goes_left.mean(axis=1)[:, [19, -1]].tolist())

ax = learning_curves(goes_left, labels=["Q-learning", "Double Q"], ylabel="percent left from A")
ax.axhline(5, color="gray", linestyle=":")
plt.savefig("maximisation_bias.png", dpi=90)
