"""Rules about keys, patterns and indexes. Each has a `check` that takes a `DesignContext`."""
