# This recipe made the shipped agent `best-v0` for this sheet and player count.
algorithm: td
seed: 0
steps: 20e6
env:
  sheet: level3
  players: 1
init: null
threads: 1
checks:
  count: 1
settings:
  width: 256
  games: 512
  minibatch: 512
  epochs: 1
  learning_rate: 5e-3
  td_lambda: 0.25
  exploration: 0.1
