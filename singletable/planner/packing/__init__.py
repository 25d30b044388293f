"""Packs keys onto GSIs, as a graph problem that knows nothing of schemas."""

from singletable.planner.packing.colouring import fewest_colours
from singletable.planner.packing.packer import pack, pack_each
from singletable.planner.packing.problem import Bin, KeyNode, Packing, Problem, covering_projection

__all__ = ["Bin", "KeyNode", "Packing", "Problem", "covering_projection", "fewest_colours", "pack", "pack_each"]
