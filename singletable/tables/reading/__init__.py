"""What every reader shares: documents with lines, lazily resolved values, and the account of what is unknown."""
