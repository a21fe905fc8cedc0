"""Policy gradients: REINFORCE and imitation with softmax policies."""
