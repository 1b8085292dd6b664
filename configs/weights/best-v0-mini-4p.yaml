# This recipe made the shipped agent `best-v0` for this sheet and player count.
algorithm: td
seed: 0
steps: 1.5e6
env:
  sheet: mini
  players: 4
init: null
threads: 1
checks:
  count: 1
settings:
  width: 64
  games: 512
  minibatch: 512
  epochs: 1
  learning_rate: 2.5e-3
  td_lambda: 0.25
  replays: 2
  exploration: 0.1
