"""Linear programs, sums of squares, polynomial identities and the z3 oracle."""
