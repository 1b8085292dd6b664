"""The value network that reads any sheet, used by `general` and by `td` on a pool.

The network sees an afterstate as a graph of spaces and groups. A *group* is a line, a set, or the
placement of a shape that is nearest to completion on one side. Each group is joined to the open
spaces that would bring it closer to completion.

1. Each unfinished group turns its features into a message.
2. Each open space adds its groups' messages to its own features.
3. The head reads three sums: the spaces of the current side, the spaces of the other side, and the
   messages, each weighted by its group's points. It predicts the points still to come, and their
   spread.

All three steps also read the *context*, which holds the rounds left, the dice's faces and how near
the end is. The module `groups` finds the graph, and `features` lists its inputs. `graphs` joins
those into a batch, `network` trains on such batches, and `compiled` plays with the weights.
"""
