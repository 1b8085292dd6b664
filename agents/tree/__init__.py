"""Batched Monte Carlo tree search with Gumbel root selection.

The search follows "Policy improvement by planning with Gumbel" (Danihelka et al. 2022), and adds
chance nodes and a value for each seat. Start reading at `search.py`. In array shapes, B is the
number of games searched together, N is the number of nodes that a tree has room for, and P is the
number of players. A *view* is a state from which rivals' secret marks have been removed.
"""
