"""The commands behind the published figures. Run each as `python -m benchmarks.NAME`."""
