# This baseline is the config `ppo-relational`, tuned for 1,000,000 steps. It is the best
# of these candidates from the search `ppo-relational-v1`, by their scores on @valid:
# trial 11 (63.55), untuned (64.17).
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
  network_settings: {}
  games: 128
  horizon: 24
  minibatch: 256
  epochs: 2
  optimiser: soap
  learning_rate: 0.004
  max_gradient: 1.0
  group: 1
  gamma: 1.0
  gae_lambda: 0.6
  clip: 0.2
  entropy: 0.04
  value_weight: 4.0
