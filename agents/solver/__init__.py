"""The exact solver: perfect solo play on sheets of up to 4 x 4.

Start reading at `induction`, which works back from the last round to the first. `numbering` says
where each position's value is kept, and `rounds` and `dice` compute one round's values from the
next round's. `limits` says what a solve costs, and `agent` plays by the values that it leaves.
"""
