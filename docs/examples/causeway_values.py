"""Q-learning walks beside the pits. SARSA, which expects to explore, keeps a row away."""

import matplotlib.pyplot as plt

import rlfast as rl

figure, axes = plt.subplots(1, 2, figsize=(15, 4.4), layout="constrained")
for ax, learner in zip(axes, [rl.QLearning(gamma=0.99), rl.Sarsa(gamma=0.99)], strict=True):
    run = rl.train(rl.envs.causeway(), learner, episodes=1_000_000, seed=0)
    run.plot(ax=ax).set_title(type(learner).__name__)
    print(f"{learner} values cell (2, 0) at {run.value((2, 0)):.2f}")
figure.savefig("causeway_values.png", dpi=80)
