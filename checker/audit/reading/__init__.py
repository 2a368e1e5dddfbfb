"""From a document to links: `occurrences` and `cues` read its structure, `sorts` its names, and `roles` its logic."""
