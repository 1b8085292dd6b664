# This benchmark measures what 100,000 steps of learning are worth on sheets that a run never saw.
# docs/unseen.md has the protocol. This file never changes, because published results depend on it.
format: 1
algorithms:
  - ppo-plain-100k-v1
  - dqn-100k-v1
  - ppo-cells-100k-v1
  - dqn-cells-100k-v1
  - ppo-100k-v1
  - alphazero-100k-v1
  - td-general-100k-v1
tasks:
  - {sheet: mini@0-15, players: 1, test: mini@test}
  - {sheet: mini@0-4095, players: 1, test: mini@test}
  - {sheet: level1@0-4095, players: 1, test: level1@test}
  - {sheet: level3@0-4095, players: 1, test: level3@test}
  - {sheet: level2@0-4095, players: 2, test: level2@test}
  - {sheet: mini@0-4095, players: 1, test: level1@test}
seeds: [100, 101, 102, 103, 104]  # Tuning uses only the seeds below 100.
steps: 100_000
games: 4000
checks: {count: 8, games: 250}
