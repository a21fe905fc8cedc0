"""REINFORCE on Gymnasium's CartPole-v1 in PyTorch, as textbooks and tutorials write it."""

import gymnasium
import torch
from torch import nn


def episode_returns(seed, gamma, rate=0.01):
    """Learn without end, and yield the return of each episode."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    env = gymnasium.make("CartPole-v1")
    env.reset(seed=seed)
    policy = nn.Sequential(nn.Linear(4, 128), nn.ReLU(), nn.Linear(128, 2))
    optimizer = torch.optim.Adam(policy.parameters(), rate)
    while True:
        log_probabilities, rewards = [], []
        observation, _ = env.reset()
        is_over = False
        while not is_over:
            choices = torch.distributions.Categorical(logits=policy(torch.from_numpy(observation)))
            action = choices.sample()
            log_probabilities.append(choices.log_prob(action))
            observation, reward, terminated, truncated, _ = env.step(action.item())
            rewards.append(reward)
            is_over = terminated or truncated

        later, returns = 0.0, []
        for reward in reversed(rewards):
            later = reward + gamma * later
            returns.append(later)
        returns = torch.tensor(returns[::-1])
        returns = (returns - returns.mean()) / (returns.std() + 1e-8)
        optimizer.zero_grad()
        (-(torch.stack(log_probabilities) * returns).sum()).backward()
        optimizer.step()
        yield sum(rewards)
