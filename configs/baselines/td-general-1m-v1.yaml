# This baseline is the config `td-general`, tuned for 1,000,000 steps. It is the best
# of these candidates from the search `td-general-v1`, by their scores on @valid:
# trial 15 (67.86), trial 7 (67.68), trial 9 (67.62), untuned (66.94).
format: 2
algorithm: td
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
  width: 128
  games: 116
  minibatch: 199
  epochs: 4
  optimiser: soap
  learning_rate: 0.010789526890088844
  td_lambda: 0.5228169557648801
  replays: 4
  exploration: 0.08421339299960962
  inputs:
  random_sheets: 0
