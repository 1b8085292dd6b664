# This baseline has the settings of `td-general-100k-v1`, whose published runs ended up to 13% past
# their budget. The published runs of this one keep to it.
format: 2
algorithm: td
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
gpu:
  games: true
  graphs: true
  compile: false
  bfloat16: false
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
