"""Monte Carlo tree search with Gumbel root selection, for many games at once.

It follows "Policy improvement by planning with Gumbel" (Danihelka et al. 2022), with chance nodes
and a value for each seat. Start at `search.py`. In shapes, B is the games searched together, N the
nodes that a tree has room for, and P the players.
"""
