# `td` on a pool, with a network that also plays sheets that it never saw.
algorithm: td
seed: 0
steps: 3e6
env:
  sheet: level1@0-1999
  players: 2
init: null
settings:
  games: 128
  minibatch: 256
  learning_rate: 5e-3
  td_lambda: 0.6
  exploration: 0.05
