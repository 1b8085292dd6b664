# This baseline is the config `pqn-cells`, tuned for 100,000 steps. It is the best
# of these candidates from the search `pqn-cells-v1`, by their scores on @valid:
# trial 19 (56.89), untuned (56.57).
format: 2
algorithm: pqn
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
    blocks: 3
  games: 128
  horizon: 32
  minibatch: 179
  epochs: 3
  optimiser: soap
  learning_rate: 0.0031313167311941793
  max_gradient: 1.0
  group: 1
  gamma: 0.992873680052335
  td_lambda: 0.7730136588811278
  epsilon_start: 1.0
  epsilon_end: 0.02
  exploration: 0.05
