"""The neural networks: policies, value networks, and their compiled parts."""
