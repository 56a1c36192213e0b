"""`tcrag tune`: time the layouts that fit, and have pretraining take the fastest."""
