"""Distil a small draft model that predicts a target, for speculative sampling."""
