"""From a declaration to a layout. `stages.py` has the stages in order."""
