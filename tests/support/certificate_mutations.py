"""Seeded mutations of a certificate's JSON data. Each takes the data and a `Random`, and modifies the data in place."""

import copy
from fractions import Fraction

RELATIONS = ["eq", "ne", "lt", "le", "gt", "ge"]
RULES = ["assume", "axiom", "cut", "contradiction", "clash", "conjunct", "cases", "instantiate", "witness", "combine"]
INVALID_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    10**30,
    1.5,
    "",
    "x",
    "1/0",
    "9" * 5000,
    "\ud800",
    [],
    [[]],
    {},
    [0],
    ["add"],
    {"kind": 1},
]


def find_rows(tables, key, *names):
    return [row for table in tables for row in table[key] if not names or row[0] in names]


def iterate_statement_data(body):
    for statement in body:
        yield body, statement
        yield from iterate_statement_data(statement.get("body", []))


def find_statements(data, *kinds):
    return [
        (m, body, s) for m in data["modules"] for body, s in iterate_statement_data(m["body"]) if s["kind"] in kinds
    ]


def find_proof_records(data):
    return [record for record in data["records"] if "proof" in record]


def perturb_number(text, random):
    return str(Fraction(text) * random.choice([-1, 0, 2, Fraction(1, 2)]) + random.choice([0, 0, 1, -1]))


def change_weight(data, random):
    product = random.choice([p for row in find_rows(data["proofs"], "rules", "combine") for p in row[1]])
    product[0] = perturb_number(product[0], random)


def change_coefficient(data, random):
    row = random.choice(find_rows(data["proofs"], "terms", "number"))
    row[1] = perturb_number(row[1], random)


def change_statement_constant(data, random):
    row = random.choice(find_rows(data["modules"], "terms", "number"))
    row[1] = perturb_number(row[1], random)


def change_statement_relation(data, random):
    random.choice(find_rows(data["modules"], "terms", *RELATIONS))[0] = random.choice(RELATIONS)


def change_relation_everywhere(data, random):
    """Changes the statements and the proofs together, so that they still agree."""
    old, new = random.sample(RELATIONS, 2)
    for row in find_rows(data["modules"] + data["proofs"], "terms", old):
        row[0] = new


def change_constant_everywhere(data, random):
    old = random.choice(find_rows(data["modules"], "terms", "number"))[1]
    new = perturb_number(old, random)
    for row in find_rows(data["modules"] + data["proofs"], "terms", "number"):
        row[1] = new if row[1] == old else row[1]


def widen_sort(data, random):
    name = random.choice([row[1] for row in find_rows(data["modules"], "terms", "symbol") if row[2] == "int"])
    for row in find_rows(data["modules"] + data["proofs"], "terms", "symbol"):
        row[2] = "real" if row[1:] == [name, "int"] else row[2]


def weaken_assumption(data, random):
    module, _, statement = random.choice(find_statements(data, "assume"))
    module["terms"].append(["true"])
    statement["formula"] = len(module["terms"]) - 1


def negate_claim(data, random):
    module, _, statement = random.choice(find_statements(data, "claim"))
    module["terms"].append(["not", statement["formula"]])
    statement["formula"] = len(module["terms"]) - 1


def add_hidden_side_condition(data, random):
    """The claim gains `and 0/x = 0`, which normalises away and is undefined at 0."""
    module, _, statement = random.choice(find_statements(data, "claim"))
    terms, n = module["terms"], len(module["terms"])
    x = random.choice([i for i, row in enumerate(terms) if row[0] == "symbol" and row[2] in ("real", "int")] or [n])
    terms += [["number", "0"], ["div", n, x], ["eq", n + 1, n], ["and", statement["formula"], n + 2]]
    statement["formula"] = n + 3


def delete_statement(data, random):
    _, body, statement = random.choice(find_statements(data, "let", "assume", "claim", "obtain"))
    body.remove(statement)


def unwrap_block(data, random):
    _, body, block = random.choice(find_statements(data, "block"))
    body[body.index(block) : body.index(block) + 1] = block["body"]


def delete_record(data, random):
    data["records"].remove(random.choice(data["records"]))


def change_rule(data, random):
    random.choice(find_rows(data["proofs"], "rules"))[0] = random.choice(RULES)


def truncate_proof(data, random):
    rules = random.choice(data["proofs"])["rules"]
    del rules[random.randrange(len(rules)) :]


def change_proof_index(data, random):
    random.choice(find_proof_records(data))["proof"] = random.randrange(len(data["proofs"]))


def change_verdict(data, random):
    random.choice(data["records"])["verdict"] = random.choice(["proved", "refuted", "undefined", "vacuous"])


def add_self_citation(data, random):
    """Negates a claim, and makes its proof cite it: as a lemma, or as the fact that follows those in scope."""
    negate_claim(data, random)
    for record in find_proof_records(data):
        record["lemmas"] += [record["obligation"]] * (random.random() < 0.2)
        record["facts"] += [max(record["facts"], default=0) + 1] * (random.random() < 0.2)


def change_witness_value(data, random):
    witness = random.choice([record["witness"] for record in data["records"] if "witness" in record])
    random.choice(witness["values"][0])[1] = random.randrange(len(witness["terms"]))


def _iterate_slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from _iterate_slots(node[key])


def insert_invalid_value(data, random):
    """Deletes any one value, or replaces it with an adjacent integer or a value of another type."""
    part = random.choice([data["modules"], data["records"], data["proofs"]])
    slots = list(_iterate_slots(random.choice(part))) if random.random() < 0.95 else [(data, key) for key in data]
    node, key = random.choice(slots)
    if random.random() < 0.2:
        del node[key]
    elif type(node[key]) is int and random.random() < 0.6:
        node[key] += random.choice([-1, 1, -2, 2])
    else:
        node[key] = copy.deepcopy(random.choice(INVALID_VALUES))


WELL_TYPED_MUTATIONS = [
    change_weight,
    change_coefficient,
    change_statement_constant,
    change_statement_relation,
    change_relation_everywhere,
    change_constant_everywhere,
    widen_sort,
    weaken_assumption,
    negate_claim,
    add_hidden_side_condition,
    delete_statement,
    unwrap_block,
    delete_record,
    change_rule,
    truncate_proof,
    change_proof_index,
    change_verdict,
    add_self_citation,
    change_witness_value,
]
