# This is a first run, in which PPO learns to beat `greedy` within three minutes on two cores.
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
