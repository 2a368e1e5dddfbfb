"""The record that keeps a rule from being applied twice to the same arguments."""


class AppliedRules(set[tuple[object, ...]]):
    """A set of keys, each the name of a rule followed by its arguments."""

    def add_if_new(self, *key: object) -> bool:
        """Adds `key`, and returns whether it was absent."""
        if key in self:
            return False
        self.add(key)
        return True
