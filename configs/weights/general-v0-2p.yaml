# Made the shipped agent `general-v0` for this player count.
algorithm: td
seed: 0
steps: 24e6
env:
  sheet: [level1@0-1999, level2@0-1999, level3@0-1999, mini@0-2999]
  players: 2
init: ../../agents/weights/general-v0-start.safetensors
threads: 1
checks:
  count: 1
  sheet: [level1@valid, level2@valid, level3@valid, mini@valid]
settings:
  random_sheets: 4000
  games: 128
  minibatch: 256
  learning_rate: 3e-3
  td_lambda: 0.5
  exploration: 0.02
