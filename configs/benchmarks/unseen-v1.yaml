# This benchmark measures what a million steps of learning are worth on sheets that a run never saw.
# docs/unseen.md has the protocol. This file never changes, because published results depend on it.
format: 1
algorithms:
  - ppo-plain-1m-v1
  - dqn-1m-v1
  - ppo-cells-1m-v1
  - ppo-1m-v1
  - td-general-1m-v1
tasks:
  - {sheet: mini@0-15, players: 1, test: mini@test}
  - {sheet: mini@0-4095, players: 1, test: mini@test}
  - {sheet: level1@0-4095, players: 1, test: level1@test}
  - {sheet: level3@0-4095, players: 1, test: level3@test}
  - {sheet: level2@0-4095, players: 2, test: level2@test}
  - {sheet: mini@0-4095, players: 1, test: level1@test}
seeds: [100, 101, 102, 103, 104]  # Tuning uses only the seeds below 100.
steps: 1_000_000
games: 4000
checks: {count: 8, games: 250}
