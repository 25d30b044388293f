"""Write a schema out for another tool, to standard output."""
