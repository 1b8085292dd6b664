"""Save and restore the attributes that a user's subclass adds to a learner.

A value is stored as a node: a tag, its data, and its origin: the place where `__init__`
made that very object, if it did. Resuming runs `__init__` again and fills those objects in place,
so whatever refers to them still does. Nothing that the file names is imported or called.
"""
