# Made the weights from which `general-v0` was trained further, solo and for two players.
algorithm: td
seed: 0
steps: 32e6
env:
  sheet: [level1@0-1999, level2@0-1999, level3@0-1999, mini@0-2999]
  players: 1
init: null
threads: 1
checks:
  count: 1
  sheet: [level1@valid, level2@valid, level3@valid, mini@valid]
settings:
  random_sheets: 4000
  games: 128
  minibatch: 256
  learning_rate: 4e-3
  td_lambda: 0.6
  exploration: 0.05
