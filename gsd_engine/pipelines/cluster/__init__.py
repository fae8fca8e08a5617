"""Searching on a Ray cluster. Ray is imported when a cluster is made."""

from .backend import RayCluster

__all__ = ["RayCluster"]
