# PPO self-play with the network built for this game. It suits any sheet and player count.
algorithm: ppo
seed: 0
steps: 6e6
env:
  sheet: level1
  players: 2
init: null
opponent: self
settings:
  optimiser: soap
