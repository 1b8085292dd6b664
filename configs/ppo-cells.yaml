# PPO with the network `cells`, which has no rules built in and plays any sheet.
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
  games: 96
  horizon: 32
  minibatch: 256
  epochs: 2
  learning_rate: 6e-3
  gae_lambda: 0.93
  entropy: 0.02
