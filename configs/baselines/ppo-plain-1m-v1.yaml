# This baseline is the config `ppo-plain`, tuned for 1,000,000 steps. It is the best
# of these candidates from the search `ppo-plain-v1`, by their scores on @valid:
# trial 12 (24.57), trial 15 (24.47), trial 7 (23.95), untuned (20.51).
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
  games: 158
  horizon: 32
  minibatch: 332
  epochs: 6
  optimiser: adam
  learning_rate: 0.0003523692675796083
  gamma: 1.0
  gae_lambda: 0.7267357475464857
  clip: 0.2
  entropy: 0.010623296699758051
  value_weight: 0.5
  max_gradient: 1.0
