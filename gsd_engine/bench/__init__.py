"""Neighbour-search backends side by side: a `workload`, given to `runner.compare`.

Nothing is imported here, so that a peer's process holds only what the peer needs.
"""
