# This baseline is the config `dqn-cells`, tuned for 100,000 steps. It is the best
# of these candidates from the search `dqn-cells-v2`, by their scores on @valid:
# trial 16 (55.07), untuned (42.11), dqn-cells-100k-v1 (52.23).
format: 2
algorithm: dqn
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
  games: 57
  horizon: 16
  buffer: 131072
  minibatch: 97
  replay_ratio: 1.1388742028567018
  optimiser: soap
  learning_rate: 0.0037232971989372625
  max_gradient: 10.0
  gamma: 0.9978641161672966
  n_step: 5
  target_every: 6
  epsilon_start: 1.0
  epsilon_end: 0.02
  exploration: 0.05
