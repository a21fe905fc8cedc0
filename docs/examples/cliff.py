"""Sutton and Barto's example 6.6: while exploring, SARSA earns more than Q-learning."""

import matplotlib.pyplot as plt

import rlfast as rl

learners = [kind(gamma=1, alpha=0.5, epsilon=0.1) for kind in (rl.Sarsa, rl.QLearning)]
study = rl.sweep(rl.envs.cliff_walking(), learners, runs=1000, episodes=500, seed=0)
print("SARSA and Q-learning over the last 100 episodes:", study.scores(last=0.2).mean(axis=1))

study.plot().set(ylim=(-100, 0), title="Cliff walking")
plt.savefig("cliff.png", dpi=90)
