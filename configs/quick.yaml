# A first run, in which PPO learns to beat `greedy` within about a minute.
algorithm: ppo
seed: 0
steps: 1.1e6
env:
  sheet: level1
  players: 2
init: null
opponent: self
checks:
  count: 6
settings:
  optimiser: soap
  games: 1024  # Batches of this size are worth sharing between two cores.
  horizon: 16
  minibatch: 1024
  learning_rate: 4e-3
  gae_lambda: 0.85
