# This baseline is the config `ppo-cells`, tuned for 100,000 steps. It is the best
# of these candidates from the search `ppo-cells-v2`, by their scores on @valid:
# trial 9 (56.78), untuned (55.58), ppo-cells-100k-v1 (56.20).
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
  network: cells
  layers:
  - 128
  - 128
  network_settings:
    width: 32
    blocks: 1
  games: 52
  horizon: 32
  minibatch: 189
  epochs: 2
  optimiser: soap
  learning_rate: 0.008955925153808116
  max_gradient: 1.0
  group: 1
  gamma: 1.0
  gae_lambda: 0.8740213940650541
  clip: 0.2
  entropy: 0.020924811306468304
  value_weight: 0.5
