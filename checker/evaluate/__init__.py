"""What must be trusted for `refuted`, `undefined` and `consistent`. Standard library only; exact; no search.

    query = make_model_query(obligation)          # or ModelQuery(symbols, assumptions), which asks for an example
    remaining = confirm_witness(query, witness)   # each formula that it returns must still be proved
    witness = decode_witness(encode_witness(witness))

`witness.condition` is None for a counterexample or an example, and otherwise indexes the side condition that fails.
"""

from checker.evaluate.evaluator import Evaluator
from checker.evaluate.queries import (
    ModelQuery,
    UndefinedError,
    confirm_witness,
    evaluate_term,
    get_target_formula,
    make_model_query,
    open_universals,
)
from checker.evaluate.reals import Number, Real, UndecidedError, compute_inverse, compute_sign, compute_sqrt
from checker.evaluate.witness import (
    InvalidWitnessError,
    Witness,
    decode_witness,
    encode_witness,
    make_default_value,
    make_value_literal,
    make_witness,
)

__all__ = [
    "Evaluator",
    "InvalidWitnessError",
    "ModelQuery",
    "Number",
    "Real",
    "UndecidedError",
    "UndefinedError",
    "Witness",
    "compute_inverse",
    "compute_sign",
    "compute_sqrt",
    "confirm_witness",
    "decode_witness",
    "encode_witness",
    "evaluate_term",
    "get_target_formula",
    "make_default_value",
    "make_model_query",
    "make_value_literal",
    "make_witness",
    "open_universals",
]
