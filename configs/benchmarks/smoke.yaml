# Show in a few minutes that five learners work. Too short to compare them.
format: 1
algorithms: [ppo, ppo-plain, dqn, sb3, td]
tasks:
  - {sheet: mini, players: 1}
seeds: [100, 101]
steps: 100_000
games: 1000
checks: {count: 5, games: 200}
