# This recipe made the shipped agent `general-v0` for this player count.
algorithm: td
seed: 0
steps: 16e6
env:
  sheet: [level1@0-1999, level2@0-1999, level3@0-1499, mini@0-1999]
  players: 2
init: ../../agents/weights/general-v0-1p.safetensors
threads: 1
checks:
  count: 1
  sheet: [level1@valid, level2@valid, level3@valid, mini@valid]
settings:
  random_sheets: 4000
  games: 128
  minibatch: 512
  optimiser: soap
  learning_rate: 2e-3
  td_lambda: 0.5
  exploration: 0.02
