# sb3-contrib's MaskablePPO with the plain network, on any sheet and player count.
algorithm: sb3
seed: 0
steps: 5e6
env:
  sheet: level1
  players: 2
init: null
