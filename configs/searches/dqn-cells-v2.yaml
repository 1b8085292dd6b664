# This search tuned the baseline `dqn-cells`. docs/unseen.md describes how its results were used.
format: 1
config: dqn-cells
overrides:
  env: {sheet: level1@0-4095, players: 1}
  steps: 100_000
  checks: {count: 2, games: 2000}
search:
  settings.optimiser: [adam, soap]
  settings.network_settings.width: [16, 32, 48, 64]
  settings.network_settings.blocks: {low: 1, high: 3}
  settings.learning_rate: {low: 1e-3, high: 3e-2, log: true}
  settings.games: {low: 16, high: 256, log: true}
  settings.minibatch: {low: 64, high: 512, log: true}
  settings.replay_ratio: {low: 0.5, high: 3, log: true}
  settings.n_step: {low: 1, high: 8}
  settings.target_every: {low: 2, high: 100, log: true}
  settings.gamma: {low: 0.9, high: 1.0}
trials: 20
workers: 1  # With one worker, the search repeats exactly.
