# The tuned baseline with one change, so a paired difference measures that change.
extends: ppo-100k-v1
algorithm: magnet:Magnet
