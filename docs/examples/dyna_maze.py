"""Sutton and Barto's figure 8.2: planning finds the way through the maze in fewer episodes."""

import matplotlib.pyplot as plt

import rlfast as rl

learners = rl.grid(rl.DynaQ, gamma=0.95, alpha=0.1, epsilon=0.1, planning_steps=[0, 5, 50])
study = rl.sweep(rl.envs.dyna_maze(), learners, runs=100, episodes=50, seed=0)
print("First episode under 25 steps:", (study.mean("lengths").mean < 25).argmax(axis=1) + 1)

study.plot("lengths").set(xlim=(2, 50), ylim=(0, 800), title="Dyna maze")
plt.savefig("dyna_maze.png", dpi=90)
