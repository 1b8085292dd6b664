# This benchmark measures how well learning carries over to sheets that a run never saw.
# docs/unseen.md has the protocol.
format: 1
algorithms:
  - config: ppo  # The published results use these settings. The other two entries use Adam too.
    overrides:
      settings: {optimiser: adam, games: 256, minibatch: 512, learning_rate: 2e-3}
  - ppo-plain
  - dqn
tasks:
  - {sheet: mini@0-0, players: 1, test: mini@test}
  - {sheet: mini@0-15, players: 1, test: mini@test}
  - {sheet: mini@0-255, players: 1, test: mini@test}
  - {sheet: mini@0-4095, players: 1, test: mini@test}
  - {sheet: level1@0-4095, players: 1, test: level1@test}
  - {sheet: level1@0-4095, players: 2, test: level1@test}
seeds: [100, 101, 102, 103, 104]  # Tuning uses only the seeds below 100.
steps: 1e6
games: 4000
checks: {count: 8, games: 500}
