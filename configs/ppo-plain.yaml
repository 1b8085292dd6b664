# Our PPO on the plain network: 88 free logits. It suits any sheet and player count.
algorithm: ppo
seed: 0
steps: 10e6
env:
  sheet: level1
  players: 2
init: null
settings:
  network: plain
  games: 512
  minibatch: 1024
  learning_rate: 4e-3
  entropy: 0.04
