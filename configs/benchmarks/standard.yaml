# Seven learners with two CPU minutes a run, 210 minutes in all.
format: 1
algorithms: [ppo, ppo-plain, dqn, sb3, td, alphazero, ppo-cells]
tasks:
  - {sheet: mini, players: 1}
  - {sheet: level1, players: 1}
  - {sheet: level1, players: 2}
seeds: [100, 101, 102, 103, 104]  # Tuning uses only the seeds below 100.
seconds: 120
games: 4000
checks: {count: 12, games: 1000}
