"""Holds a run to its requirements, block by block.

`stretches` decides whether one is met, `windows` says by how much, and `monitor` joins the two.
"""
