# This recipe made the shipped agent `ppo-v0` for this sheet and player count.
algorithm: ppo
seed: 0
steps: 3e6
env:
  sheet: level3
  players: 2
init: null
threads: 1
checks:
  count: 1
settings:
  network: spaces
  layers: [128, 128]
  games: 256
  horizon: 32
  minibatch: 512
  epochs: 1
  optimiser: adam
  learning_rate: 2e-3
  gae_lambda: 0.8
  clip: 0.2
  entropy: 0.01
