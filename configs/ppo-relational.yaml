# PPO with the network `relational`, which has no rules built in and reads both sides of any sheet.
algorithm: ppo
seed: 0
steps: 1e6
env:
  sheet: level1
  players: 2
init: null
settings:
  network: relational
  optimiser: soap
  games: 128
  horizon: 24
  minibatch: 256
  epochs: 2
  learning_rate: 4e-3
  gae_lambda: 0.6
  entropy: 0.04
  value_weight: 4
