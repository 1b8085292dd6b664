# This baseline is the config `dqn-cells`, tuned for 100,000 steps. It is the best
# of these candidates from the search `dqn-cells-v1`, by their scores on @valid:
# trial 18 (55.11), untuned (44.28).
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
settings:
  network: cells
  layers:
  - 128
  - 128
  network_settings: {}
  games: 39
  horizon: 16
  buffer: 131072
  minibatch: 64
  replay_ratio: 1.7175801675665605
  learning_rate: 0.002178224149648488
  gamma: 1.0
  n_step: 5
  target_every: 5
  epsilon_start: 1.0
  epsilon_end: 0.02
  exploration: 0.05
