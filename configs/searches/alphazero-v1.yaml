# This search tuned the baseline `alphazero`. docs/unseen.md describes how its results were used.
format: 1
config: alphazero
overrides:
  env: {sheet: level1@0-4095, players: 1}
  steps: 100_000
  checks: {count: 2, games: 2000}
search:
  settings.learning_rate: {low: 1e-3, high: 2e-2, log: true}
  settings.games: {low: 64, high: 512, log: true}
  settings.minibatch: {low: 64, high: 512, log: true}
  settings.epochs: {low: 1, high: 4}
  settings.td_lambda: {low: 0.5, high: 1.0}
  settings.c_scale: {low: 0.05, high: 1.0, log: true}
trials: 20
workers: 1  # With one worker, the search repeats exactly.
