# This search tuned the baseline `ppo-plain`. docs/unseen.md describes how its results were used.
format: 1
config: ppo-plain
overrides:
  env: {sheet: level1@0-4095, players: 1}
  steps: 100_000
  checks: {count: 2, games: 2000}
search:
  settings.learning_rate: {low: 3e-4, high: 1e-2, log: true}
  settings.games: {low: 16, high: 256, log: true}
  settings.minibatch: {low: 256, high: 2048, log: true}
  settings.epochs: {low: 1, high: 6}
  settings.gae_lambda: {low: 0.5, high: 1.0}
  settings.entropy: {low: 1e-3, high: 0.1, log: true}
  settings.optimiser: [adam, soap]
trials: 20
workers: 1  # With one worker, the search repeats exactly.
