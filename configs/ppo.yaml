# PPO with the network built for this game, on any sheet and player count.
algorithm: ppo
seed: 0
steps: 6e6
env:
  sheet: level1
  players: 2
init: null
opponent: self
settings:
  optimiser: soap
  games: 512
  minibatch: 1024  # A minibatch of this size is worth sharing between two cores.
  learning_rate: 4e-3
