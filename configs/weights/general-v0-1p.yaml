# Made the shipped agent `general-v0` for this player count.
algorithm: td
seed: 0
steps: 80e6
env:
  sheet: [level1@0-1999, level2@0-2999, level3@0-1499, mini@0-7999]
  players: 1
init: ../../agents/weights/general-v0-start.safetensors
threads: 1
checks:
  count: 1
  sheet: [level1@valid, level2@valid, level3@valid, mini@valid]
settings:
  random_sheets: 2000
  games: 256
  minibatch: 512
  learning_rate: 3e-3
  td_lambda: 0.65
  exploration: 0.05
