# As many icons and shapes as a sheet may have, with names that must stay text.
name: '<script>alert(1)</script> & "Größe" $\frac$ in a name that goes on for longer than fits'
front:
  grid: |
    (a) (b) .   H
    .   (c) ()  .
    (d) .   .   (e)
    .   H   (f) .
  rows: 4 3 2 1
back:
  grid: |
    .   (g) (h) .
    (a) .   .   (b)
    .   H   (c) .
    (d) .   .   (e)
  columns: 2 1 4 3
icons:
  a: {name: '<img src=x onerror=alert(1)>', large: 100, small: 4}
  b: {name: яблоко, large: 8, small: 4}
  c: {name: りんご, large: 8, small: 4}
  d: {name: تفاحة, large: 8, small: 4}
  e: {name: μήλο, large: 8, small: 4}
  f: {name: WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW, large: 3, small: 1}
  g: {name: $x^$, large: 3, small: 1}
  h: {name: $x^$, large: 3, small: 1}
shapes:
  dot: {grid: ['#'], large: 1, small: 0}
  pair: {grid: ['##'], large: 1, small: 1}
  bar: {grid: ['####'], large: 4, small: 2}
  corner: {grid: ['#.', '##'], large: 2, small: 1}
  square: {grid: ['##', '##'], large: 3, small: 1}
  tee: {grid: ['###', '.#.'], large: 3, small: 1}
  '</text>': {grid: ['##.', '.##'], large: 3, small: 1}
  ring: {grid: ['####', '#..#', '#..#', '####'], large: 20, small: 10}
dice: [1x 2 3x 4 4x ?, 1 2x 3 4x 1 ?x, 1x 2x 3x 4x 2x ?, 1 2 3 4 1 ?, 1 2 3 4 2 ?, 1 2 3 4 3 ?]
star: 4
hive: 2
extras: chain
