# The algorithm in self_play.py, which gets `settings` as a dict.
algorithm: examples.self_play:SelfPlay
seed: 0
steps: 1e6
env:
  sheet: mini
  players: 2
settings:
  games: 64
  learning_rate: 3e-3
