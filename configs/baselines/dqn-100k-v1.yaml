# This baseline is the config `dqn`, tuned for 100,000 steps. It is the best
# of these candidates from the search `dqn-v1`, by their scores on @valid:
# trial 15 (18.62), untuned (17.31).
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
  version:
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
  network: plain
  layers:
  - 128
  - 128
  network_settings: {}
  games: 38
  horizon: 16
  buffer: 131072
  minibatch: 1024
  replay_ratio: 1.0
  learning_rate: 0.0003000000000000001
  gamma: 0.7080444147850062
  n_step: 1
  target_every: 5
  epsilon_start: 1.0
  epsilon_end: 0.02
  exploration: 0.05
