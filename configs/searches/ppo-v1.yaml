# This search tuned the baseline `ppo`. docs/unseen.md describes how its results were used.
format: 1
config: ppo
overrides:
  env: {sheet: level1@0-4095, players: 1}
  steps: 100_000
  checks: {count: 2, games: 2000}
search:
  settings.learning_rate: {low: 2e-3, high: 1e-2, log: true}
  settings.games: {low: 32, high: 128, log: true}
  settings.minibatch: {low: 256, high: 1024, log: true}
  settings.epochs: {low: 3, high: 6}
  settings.entropy: {low: 0.01, high: 0.1, log: true}
  settings.value_weight: {low: 0.5, high: 10, log: true}
  settings.layers: [[32, 32], [64, 64], [128, 128]]
trials: 20
workers: 1  # With one worker, the search repeats exactly.
