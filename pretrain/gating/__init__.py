"""The parts of the export gate: how a model in training is questioned, and how checks compare."""
