"""The records that every other part shares. Standard library only: the key builder loads them in Lambda functions."""
