"""What every reader shares: parsing, a cursor that resolves values lazily, and the table builder."""
