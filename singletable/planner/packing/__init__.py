"""Packs keys onto GSIs, as a graph problem that knows nothing of schemas. `packer.pack` solves a `problem.Problem`."""
