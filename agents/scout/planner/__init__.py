"""Chooses `scout`'s next slots.

`sweep` is the first round. `rounds` sizes every round, and fills the later ones from two kinds of
slot: `scan` looks for a ray that no reading has detected yet, and `refine` tells apart the answers
that the detected rays leave open. On a power map, `narrowing` fills them instead. It shares
`sectors` with `scan`.
"""
