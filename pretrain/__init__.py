"""Continued pretraining, and the training loop that distillation shares."""
