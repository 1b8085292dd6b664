# TD learning of afterstate values, our strongest learner, on any sheet and player count.
algorithm: td
seed: 0
steps: 7e6
env:
  sheet: level1
  players: 2
init: null
