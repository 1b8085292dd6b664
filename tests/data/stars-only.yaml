# `general` plays this unusual sheet worse than `greedy` does.
name: Stars are worth far more than sets
front:
  grid: |
    .   (a)
    .   (a)
back:
  grid: |
    (b) .
    .   (a)
icons:
  a: {name: apple, large: 3, small: 3}
  b: {name: banana, large: 3, small: 3}
dice:
  - 1 1x ? ? ? ?x
  - 1 1x ? ? ? ?x
  - 1 1x ? ? ? ?x
  - 1 1x ? ? ? ?x
  - 1 1x ? ? ? ?x
  - 1 1x ? ? ? ?x
star: 20
sets_to_end: 1
round_limit: 12
