# This recipe made the shipped agent `general-v0` for this player count.
algorithm: td
seed: 0
steps: 50e6
env:
  sheet: [level1@0-1199, level2@0-1999, level3@0-999, mini@0-4999]
  players: 1
init: null
threads: 1
checks:
  count: 1
  sheet: [level1@valid, level2@valid, level3@valid, mini@valid]
settings:
  random_sheets: 3000
  games: 256
  minibatch: 512
  optimiser: soap
  learning_rate: 3e-3
  td_lambda: 0.65
  exploration: 0.05
