# Show in a few minutes that `unseen` works. Too short to compare learners.
format: 1
algorithms: [ppo, ppo-plain, dqn]
tasks:
  - {sheet: mini@0-0, players: 1, test: mini@test}
  - {sheet: mini@0-15, players: 1, test: mini@test}
seeds: [100, 101]
steps: 100_000
games: 1000
checks: {count: 4, games: 200}
