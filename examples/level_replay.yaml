# The tuned baseline with one change, so a paired difference measures that change.
extends: ppo-cells-100k-v1
algorithm: level_replay:LevelReplay
