"""Packs keys onto GSIs, as a graph problem that knows nothing of schemas."""

from singletable.planner.packing.colouring import fewest_colours
from singletable.planner.packing.packer import pack, pack_each
from singletable.planner.packing.problem import Bin, KeyNode, Packing, Problem, merged

__all__ = ["Bin", "KeyNode", "Packing", "Problem", "fewest_colours", "merged", "pack", "pack_each"]
