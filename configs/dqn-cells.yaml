# Masked double DQN with the network `cells`, which plays any sheet.
algorithm: dqn
seed: 0
steps: 1e6
env:
  sheet: level1
  players: 2
init: null
settings:
  network: cells
  learning_rate: 3e-3
