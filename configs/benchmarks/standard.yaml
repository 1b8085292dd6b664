# This benchmark gives the six learners two CPU minutes a run, which is 180 minutes in all.
format: 1
algorithms:
  - config: ppo  # The published results use these settings.
    overrides:
      settings: {games: 256, minibatch: 512, learning_rate: 2e-3}
  - ppo-plain
  - dqn
  - sb3
  - td
  - alphazero
tasks:
  - {sheet: mini, players: 1}
  - {sheet: level1, players: 1}
  - {sheet: level1, players: 2}
seeds: [100, 101, 102, 103, 104]  # Tuning uses only the seeds below 100.
seconds: 120
games: 4000
checks: {count: 12, games: 1000}
