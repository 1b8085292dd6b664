# The six learners at two core-minutes a run: 180 core-minutes of learning in all.
format: 1
algorithms: [ppo, ppo-plain, dqn, sb3, td, alphazero]
tasks:
  - {sheet: mini, players: 1}
  - {sheet: level1, players: 1}
  - {sheet: level1, players: 2}
seeds: [100, 101, 102, 103, 104]  # no tuning uses seeds from 100 up
seconds: 120
games: 4000
checks: {count: 12, games: 1000}
