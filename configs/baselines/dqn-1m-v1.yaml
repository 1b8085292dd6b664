# This baseline is the config `dqn`, tuned for 1,000,000 steps. It is the best
# of these candidates from the search `dqn-v1`, by their scores on @valid:
# trial 15 (17.84), trial 18 (18.65), trial 0 (18.71), untuned (20.48).
format: 2
algorithm: dqn
seed: 0
steps: 1000000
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
  games: 256
  horizon: 16
  buffer: 131072
  minibatch: 256
  replay_ratio: 1.0
  learning_rate: 0.001
  gamma: 0.95
  n_step: 2
  target_every: 20
  epsilon_start: 1.0
  epsilon_end: 0.02
  exploration: 0.05
