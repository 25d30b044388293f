"""Findings as terminal text, SARIF and GitHub annotations. Their JSON is `Finding.to_json`."""
