# Our PPO on the plain network: 88 free logits. It suits any sheet and player count.
algorithm: ppo
seed: 0
steps: 20e6
env:
  sheet: level1
  players: 2
init: null
settings:
  network: plain
