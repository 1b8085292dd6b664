# `ppo-relational` with a larger network and batch, for one GPU with 8 GB or more.
algorithm: ppo
seed: 0
steps: 130e6
env:
  sheet: level1@0-4095
  players: 1
init: null
device: cuda
gpu:
  compile: true
  bfloat16: true
settings:
  network: relational
  network_settings: {width: 64, blocks: 3}
  optimiser: soap
  games: 4096
  horizon: 32
  minibatch: 4096
  epochs: 1
  learning_rate: 4e-3
  gae_lambda: 0.6
  entropy: 0.04
  value_weight: 4
