"""A released name of `data_prep.readers.fields`."""

from data_prep.readers.fields import *  # noqa: F403
