"""How a learner runs its network and its optimiser, on a CPU or on a GPU."""
