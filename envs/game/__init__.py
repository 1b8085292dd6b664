"""The game itself: its state, rules, scoring and dice, as kernels over compiled sheets."""
