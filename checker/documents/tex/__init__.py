"""TeX tokens, macro expansion and file loading."""
