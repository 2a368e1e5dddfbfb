"""Inequalities between rational functions of nonnegative quantities, such as AM-GM, by difference substitution."""
