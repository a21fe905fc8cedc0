"""On a deterministic model, α = 1 converges sooner than α = 0.25."""

import matplotlib.pyplot as plt

import rlfast as rl

grid = rl.envs.causeway()
truth = rl.solve(grid, gamma=0.99, tol=1e-12).v

figure, axes = plt.subplots(1, 2, figsize=(10, 3.6), sharey=True, layout="constrained")
for ax, alpha in zip(axes, [0.25, 1], strict=True):
    learner = rl.QLearning(gamma=0.99, alpha=alpha, epsilon=0.1)
    run = rl.train(grid, learner, episodes=100_000, seed=0, track=500, truth=truth)
    run.plot("history", ax=ax).set_title(f"α = {alpha}")
    settled = run.history.episodes[run.history.error < 0.01][0]
    print(f"α = {alpha}: V is within 0.01 of V* after {settled:,} episodes")
figure.savefig("causeway_convergence.png", dpi=90)
