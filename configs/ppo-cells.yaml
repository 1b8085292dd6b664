# This trains our PPO with the network `cells`, which has no rules built in and plays any sheet.
algorithm: ppo
seed: 0
steps: 1e6
env:
  sheet: level1
  players: 2
init: null
settings:
  network: cells
  optimiser: soap
  games: 64
  horizon: 48
  minibatch: 256
  epochs: 2
  learning_rate: 4e-3
  gae_lambda: 0.93
  entropy: 0.02
