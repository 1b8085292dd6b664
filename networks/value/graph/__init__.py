"""The value network that reads any sheet: the agent `general`, and `td` on a pool.

It sees an afterstate as a graph. A *group* is a line, a set, or the nearest place for a shape on
one side, and it is joined to the open spaces that would bring it closer.

1. Each unfinished group turns its features into a message.
2. Each open space adds its groups' messages to its own features.
3. The head reads three sums: the spaces of this side, those of the other side, and the messages,
   each times its group's points. It predicts the points still to come, and their spread.

The *context* (the rounds left, the dice, how near the end is) is an input to all three steps.
`groups` finds the graph and `features` lists its inputs. `network` is trained on those, and
`compiled` plays with its weights.
"""
