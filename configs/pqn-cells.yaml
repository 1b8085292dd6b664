# PQN with the network `cells`, which has no rules built in and plays any sheet.
algorithm: pqn
seed: 0
steps: 1e6
env:
  sheet: level1
  players: 2
init: null
settings:
  network: cells
