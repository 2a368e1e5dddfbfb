"""Source text to tokens and statements."""
