"""Integer symbols of known value. The branch itself rounds bounds on integers."""

from typing import override

from checker.kernel.normal import normalize_term
from checker.kernel.polynomials import get_term_key
from checker.kernel.rules import Proof, combine_facts, instantiate_axiom
from checker.kernel.sorts import INT
from checker.kernel.terms import Term, abstract_symbols, make_number, substitute_symbols
from checker.prove.core.atoms import get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial
from checker.prove.core.theory import Phase, Theory


class IntegerTheory(Theory):
    """In a case such as n = 1, the goal restated for 1."""

    phase = Phase.SUBSTITUTION

    @override
    def propagate(self, branch: Branch) -> None:
        """Substitutes the value of one integer symbol in the goal. Unlike rewriting, this enters sums and exponents."""
        if not branch.goal_literals:
            return
        goal = branch.goal_literals[0].conclusion
        names = {name for atom in get_top_level_atoms(goal) if atom.args for name in atom.symbols if name.sort == INT}
        for name in sorted(names, key=get_term_key):
            for fact in branch.signs.bounds.get((name,), ()):
                polynomial = get_polynomial(fact)
                slope = polynomial[name,]
                if fact.conclusion.op != "eq" or not polynomial.keys() <= {(name,), ()} or slope not in (1, -1):
                    continue
                value = make_number(-slope * polynomial.get((), 0))
                if value.sort == INT and self.applied_rules.add_if_new("substitute", name):
                    _restate_goal(branch, goal, name, value, combine_facts([], [(fact, make_number(slope))]))
                    return


def _restate_goal(branch: Branch, goal: Term, name: Term, value: Term, equality: Proof) -> None:
    """Makes the literal `goal` at `name` = `value`, which `equality` proves, the main goal literal of `branch`."""
    branch.add_facts([instantiate_axiom("congruence", [name, value, abstract_symbols([name], goal)]), equality], 0)
    branch.propagate_clauses()
    if restated := branch.signs.facts.get(normalize_term(substitute_symbols(goal, {name: value}))):
        branch.set_goal_literals(restated, *branch.goal_literals)
