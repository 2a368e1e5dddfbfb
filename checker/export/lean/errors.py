"""The error that the translation of one step raises."""


class TranslationError(Exception):
    """A term or a proof rule has no translation to Lean."""
