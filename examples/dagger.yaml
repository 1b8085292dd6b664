algorithm: dagger:DAgger
steps: 2e5
env:
  sheet: mini@0-255
  players: 1
