"""Agents that play by a PyTorch network's logits, and those networks."""
