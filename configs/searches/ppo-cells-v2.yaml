# This search tuned the baseline `ppo-cells`. docs/unseen.md describes how its results were used.
format: 1
config: ppo-cells
overrides:
  env: {sheet: level1@0-4095, players: 1}
  steps: 100_000
  checks: {count: 2, games: 2000}
search:
  settings.optimiser: [adam, soap]
  settings.network_settings.width: [16, 32, 48, 64]
  settings.network_settings.blocks: {low: 1, high: 3}
  settings.learning_rate: {low: 2e-3, high: 3e-2, log: true}
  settings.games: {low: 16, high: 256, log: true}
  settings.minibatch: {low: 128, high: 1024, log: true}
  settings.epochs: {low: 1, high: 4}
  settings.gae_lambda: {low: 0.3, high: 1.0}
  settings.entropy: {low: 5e-3, high: 0.2, log: true}
trials: 20
workers: 1  # With one worker, the search repeats exactly.
