"""Benchmark questions, and the metrics that answers are scored by."""
