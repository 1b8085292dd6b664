# This baseline is the config `ppo`, tuned for 1,000,000 steps. It is the best
# of these candidates from the search `ppo-v1`, by their scores on @valid:
# trial 17 (62.55), trial 7 (62.41), trial 3 (61.94), untuned (61.95).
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
  network: spaces
  layers:
  - 32
  - 32
  network_settings: {}
  games: 72
  horizon: 32
  minibatch: 392
  epochs: 6
  optimiser: soap
  learning_rate: 0.0034950128957587016
  gamma: 1.0
  gae_lambda: 0.8
  clip: 0.2
  entropy: 0.036342347113523826
  value_weight: 3.2330892556823483
  max_gradient: 1.0
