"""The notation of each theory. A reader takes the parser, the token of a built-in name, and the scripts after it."""
