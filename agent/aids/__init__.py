"""What we add to the paper, mostly to help a small model. `agent.paper=true` uses none of it.

Each file is one aid. It wraps a policy or a retriever, and reads no setting that turns it on or
off: `assembly.py` decides which aids a run gets.
"""
