# Gumbel AlphaZero, by self-play with a tree search, on any sheet and player count.
algorithm: alphazero
seed: 0
steps: 2.5e6
env:
  sheet: level1
  players: 2
init: null
