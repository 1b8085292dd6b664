# This baseline is the config `ppo-cells`, tuned for 1,000,000 steps. It is the best
# of these candidates from the search `ppo-cells-v1`, by their scores on @valid:
# trial 11 (58.80), trial 19 (59.46), trial 9 (60.10), untuned (60.57).
format: 2
algorithm: ppo
seed: 0
steps: 1000000
seconds:
clock: wall
env:
  sheet: level1@0-4095
  players: 1
  reward:
  version: 1
init:
opponent: self
device: cpu
threads:
checks:
  count: 2
  games: 2000
  opponent: greedy-v0
  sheet:
keep: 0
sample_opponent: false
regret: false
settings:
  network: cells
  layers:
  - 128
  - 128
  network_settings: {}
  games: 96
  horizon: 32
  minibatch: 256
  epochs: 2
  optimiser: soap
  learning_rate: 0.006
  gamma: 1.0
  gae_lambda: 0.93
  clip: 0.2
  entropy: 0.02
  value_weight: 0.5
  max_gradient: 1.0
