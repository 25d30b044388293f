"""What a schema may hold. Each limit is far above real use, and keeps a mistake from taking minutes or gigabytes."""

ENTITIES = 10_000
PATTERNS_PER_ENTITY = 200
NAME_CHARACTERS = 1024
TEXT_CHARACTERS = 16 * 1024 * 1024
TEMPLATE_CHARACTERS = 4096
SHARDS = 1000

FINDINGS = 5000
FINDINGS_WITH_SUGGESTIONS = 200
"""Looking for the nearest name takes a pass over all names, so later findings go without."""
