"""A released name of `pretrain.trainer.network.losses`."""

from pretrain.trainer.network.losses import *  # noqa: F403
