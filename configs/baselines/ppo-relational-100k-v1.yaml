# This baseline is the config `ppo-relational`, tuned for 100,000 steps. It is the best
# of these candidates from the search `ppo-relational-v1`, by their scores on @valid:
# trial 16 (61.31), untuned (60.44).
format: 2
algorithm: ppo
seed: 0
steps: 100000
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
gpu:
  games: true
  graphs: true
  compile: false
  bfloat16: false
settings:
  network: relational
  layers:
  - 128
  - 128
  network_settings:
    width: 24
    blocks: 2
  games: 42
  horizon: 24
  minibatch: 243
  epochs: 4
  optimiser: soap
  learning_rate: 0.0056074174854274265
  max_gradient: 1.0
  group: 1
  gamma: 1.0
  gae_lambda: 0.6751002793345259
  clip: 0.2
  entropy: 0.010549443404973246
  value_weight: 4.0
