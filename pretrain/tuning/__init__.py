"""`tcrag tune`: time the layouts that fit, and have pretraining take the fastest.

The trials are the recipe's own layout, and each ZeRO stage with micro-batches of 1, 2 and 4. One
that fails is a row of the table, and one that runs out of memory is tried again with more
recomputation. They are stored in `tuning/` in `run_dir`. The recipe's own layout stays unless
another is 2% faster.
"""
