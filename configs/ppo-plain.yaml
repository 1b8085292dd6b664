# PPO with the plain network, which knows no rules, on any sheet and player count.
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
  optimiser: adam
  learning_rate: 4e-3
  entropy: 0.04
