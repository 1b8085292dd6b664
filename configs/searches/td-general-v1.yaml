# This search tuned the baseline `td-general`. docs/unseen.md describes how its results were used.
format: 1
config: td-general
overrides:
  env: {sheet: level1@0-4095, players: 1}
  steps: 100_000
  checks: {count: 2, games: 2000}
search:
  settings.learning_rate: {low: 1e-3, high: 2e-2, log: true}
  settings.games: {low: 8, high: 128, log: true}
  settings.minibatch: {low: 64, high: 512, log: true}
  settings.epochs: {low: 1, high: 4}
  settings.td_lambda: {low: 0.0, high: 1.0}
  settings.exploration: {low: 0.0, high: 0.2}
  settings.optimiser: [adam, soap]
trials: 20
workers: 1  # With one worker, the search repeats exactly.
