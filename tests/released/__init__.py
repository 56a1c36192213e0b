"""What a release promised, recorded on that release. No record here is ever made again.

To add the records of a new release, run `python -m tests.released.record NAME` on it.
"""
