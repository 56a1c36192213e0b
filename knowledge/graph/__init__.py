"""A knowledge graph: load it, fuse it, and find chains and communities in it."""
