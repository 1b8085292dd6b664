# This baseline is the config `alphazero`, tuned for 100,000 steps. It is the best
# of these candidates from the search `alphazero-v1`, by their scores on @valid:
# trial 9 (57.77), untuned (54.57).
format: 2
algorithm: alphazero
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
  network: spaces
  layers:
  - 128
  - 128
  network_settings: {}
  games: 229
  horizon: 8
  simulations: 8
  considered: 8
  c_scale: 0.06451098670874417
  temperature: 1.5
  minibatch: 64
  epochs: 4
  learning_rate: 0.0038603154240446106
  gamma: 1.0
  td_lambda: 0.5
  value_weight: 10.0
  max_gradient: 1.0
