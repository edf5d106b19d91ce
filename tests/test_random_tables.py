"""Odd little tables go from a file to the screen, and end in a sound result or in one of our own errors.

FAIRVIZ_TEST_SEEDS=100:400 tries those seeds in place of the usual few.
"""

import json
import os
import re
import warnings
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import fairviz
from fairviz.cli import main
from fairviz.cli.results import print_table, sweep_json
from fairviz.cli.running import print_json
from fairviz.data.info import Grouping
from fairviz.data.reading import read_file
from fairviz.data.table_task import grouped_label, measured
from fairviz.data.values import value_name
from fairviz.methods import METHODS, method_class
from fairviz.metrics.scored_table import Output, decide_table
from fairviz.views.audit.sheet import Sheet
from fairviz.views.explorer import explorer_data

ASKED = os.environ.get("FAIRVIZ_TEST_SEEDS")
# The later ones each found a fault.
SEEDS = range(*map(int, ASKED.split(":"))) if ASKED else [*range(8), 20, 67, 87, 109, 331, 350]
NAMES = ["x", "x", "X", "", "größe", "a.b", "<b>x</b>", "=1+1", "[/red]", "{0}", "%s", "7", "row", "z1"]
NAMES += ["prediction", "weight", "group", "count", "index", "customer_id", "very " * 20 + "long"]
WORDS = ["a-b", "a", "b-c", "c", "é", "日本", "</script>", "=1+1", "![x](y)", "[bold]", "a · b", "two\nlines"]
WORDS += ['say "no"', "1,5", "007", "None", "{x}"]
RULES = [None, None, {"kind": "most-likely"}, {"kind": "balanced"}, {"kind": "top", "share": 0.2}]
RULES += [{"kind": "top", "share": 0.001}, {"kind": "top", "share": 0.99}]
# The tables are all well formed, so only these are reasons to refuse one.
GOOD_REASON = re.compile(
    "At least two|too few to split|No feature is left|the limit is"
    "|One score decides|add up to 0|not a value of the label|Split by"
)
NOT_A_NUMBER = re.compile(r"(?<![a-z])(nan|inf|infinity|nat|<na>)(?![a-z])", re.IGNORECASE)

# A ResourceWarning comes whenever garbage is collected, and so can be about an earlier test.
pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")


def pick(random, options):
    return options[random.integers(len(options))]


def blanked(random, values, shares=(0, 0, 0, 0.02, 0.3)):
    column = pd.Series(values)
    return column.mask(random.random(len(column)) < pick(random, shares))


def skewed_codes(random, rows, count):
    return random.choice(count, rows, p=random.dirichlet(np.full(count, pick(random, [0.5, 3, 30]))))


def spelled(random, codes):
    """Codes as people write classes and groups."""
    forms = [codes, codes + 1, 2 * codes - 1, codes / 2, np.char.add("kind ", codes.astype(str))]
    if codes.max() < len(WORDS):
        forms.append(random.permutation(WORDS)[codes])
    if codes.max() < 2:
        forms += [codes == 1, np.array(["no", "yes"])[codes]]
    return pick(random, forms)


def feature(random, signal):
    rows = len(signal)
    noisy = signal + random.normal(size=rows)
    kinds = [
        noisy,
        noisy.round(),
        noisy * pick(random, [1e-30, 1e15, 1e300]),
        np.where(random.random(rows) < 0.1, np.inf, noisy),
        noisy > 0.5,
        signal,
        np.full(rows, pick(random, [0, 3.5, "same"])),
        np.arange(rows) == 0,
        np.arange(rows),
        np.char.add("name ", random.integers(rows, size=rows).astype(str)),
        random.choice(WORDS, rows),
        np.where(random.random(rows) < 0.05, "about 3", noisy.round(2).astype(str)),
        pd.Timestamp("2020-01-01") + pd.to_timedelta((noisy * 300).round(), "D"),
        pd.to_timedelta(np.abs(noisy).round(2), "h"),
    ]
    return blanked(random, pick(random, kinds), (0, 0, 0, 0.05, 0.5, 0.97, 1))


def random_table(random):
    """The table, and the names of its sensitive columns."""
    rows = pick(random, [3, 8, 15, 30, 60, 60, 150, 150, 400])
    y = skewed_codes(random, rows, pick(random, [2, 2, 2, 2, 3, 4, 10]))
    guess = np.where(random.random(rows) < pick(random, [0, 0.3, 0.3, 1]), random.choice(y, rows), y)
    guess = pick(random, [guess, guess, guess, np.full(rows, y[0])])
    outcome, verdict = np.split(spelled(random, np.concatenate([y, guess])), 2)
    sensitive = {}
    for name in pick(random, [["sex"], ["sex"], ["sex", "age"]]):
        codes = skewed_codes(random, rows, pick(random, [2, 2, 2, 3, 5, 25]))
        forms = [spelled(random, codes)] * 5 + [random.normal(40, 12, rows).round(pick(random, [0, 2]))]
        sensitive[name] = blanked(random, pick(random, forms))
    roles = pd.DataFrame(
        sensitive
        | {"outcome": blanked(random, outcome), "verdict": verdict, "people": random.integers(4, size=rows)}
        | {"points": ((guess > 0) + random.random(rows) * pick(random, [0, 1, 2])).round(1) / 3}
    )
    features = [feature(random, y + codes / 2) for _ in range(pick(random, [1, 2, 4, 8]))]
    features = pd.concat(features, axis="columns", keys=random.choice(NAMES, len(features)).tolist())
    return pd.concat([features, roles], axis="columns"), list(sensitive)


def written(random, table, folder):
    suffix = pick(random, [".csv", ".csv", ".tsv", ".xlsx", ".parquet"])
    if suffix == ".parquet" and table.columns.is_unique:
        table.to_parquet(path := folder / "table.parquet")
    elif suffix == ".xlsx":
        # Without the space, openpyxl would write a formula that has no value.
        table.replace("=1+1", " =1+1").to_excel(path := folder / "table.xlsx", index=False)
    else:
        table.to_csv(path := folder / "table.csv", sep="\t" if suffix == ".tsv" else ",", index=False)
    return path


def assert_readable(text):
    found = NOT_A_NUMBER.search(text)
    assert not found, text[max(found.start() - 200, 0) : found.end() + 100]


def assert_plain_json(data):
    assert_readable(json.dumps(data, allow_nan=False).replace("\\n", " "))


def command(*words):
    """What the command printed, or None if it refused for a good reason."""
    result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == 0 or GOOD_REASON.search(result.stderr), result.output
    return None if result.exit_code else result.stdout


def check_audit(random, table, path, sensitive):
    frame = read_file(path).frame
    given = pick(random, [["prediction"], ["prediction"], ["score"], ["prediction", "score"]])
    output = {role: {"prediction": "verdict", "score": "points"}[role] for role in given}
    options = [word for role, name in output.items() for word in (f"--{role}", name)]
    options += [word for name in sensitive for word in ("--sensitive", name)]
    if weighted := random.random() < 0.3:
        options += ["--row-weights", "people"]
    counted = table[table["outcome"].notna()]
    if "prediction" in given and not counted["verdict"].isin(counted["outcome"]).all():
        return  # a decision for a class that nobody has is refused
    if (printed := command("audit", path, "--label", "outcome", *options)) is None:
        return
    assert_readable(printed)
    result = json.loads(command("audit", path, "--label", "outcome", *options, "--json"))
    people = (frame["people"] if weighted else pd.Series(1, frame.index))[frame["outcome"].notna()]
    assert result["rows"] == sum(group["count"] for group in result["groups"]) == people.sum()
    if "prediction" in given:
        right = table["outcome"].astype(object) == table["verdict"].astype(object)
        assert result["accuracy"] == pytest.approx(np.average(right[people.index], weights=people))

    outcomes = draw_outcomes(random, frame["outcome"], Grouping() if "prediction" in given else None)
    roles = fairviz.Roles(label="outcome", sensitive=sensitive, **outcomes)
    if "prediction" in given:
        roles = roles.model_copy(update={"label_grouping": Grouping()})
    sheet = Sheet(decide_table(frame, roles, Output(**output, weights="people" if weighted else None)))
    assert_plain_json(sheet.data(sheet.stated, True, None))


def draw_outcomes(random, label, grouping=None):
    """The favourable outcome is stated half of the time."""
    classes = grouped_label(measured(label), grouping)[0].dropna()
    is_stated = random.random() < 0.5
    return {"favourable": value_name(classes.iloc[0])} if is_stated and len(classes) else {}


def train(random, path, sensitive):
    method = pick(random, ["match"] * 2 * len(METHODS) + list(METHODS))
    roles = {"label": "outcome", "sensitive": sensitive, "drop": ["verdict", "points", "people"]}
    return fairviz.sweep(
        path,
        roles=roles
        | {"rule": pick(random, RULES), **draw_outcomes(random, fairviz.read_table(path)["outcome"])},
        method=method,
        criterion=pick(random, method_class(method).criteria),
        weights=[0, 1, 40],
        repeats=1,
        settings={"epochs": 8} | ({"matching_steps": 5} if method == "match" else {}),
    )


def check_sweep(sweep, capsys):
    assert not sweep.failed.any()
    assert sweep.points["accuracy"].between(0, 1).all()
    assert_plain_json(explorer_data(sweep))
    capsys.readouterr()
    print_table(sweep)
    assert_readable(capsys.readouterr().out)
    print_json(sweep_json(sweep))
    assert_plain_json(json.loads(capsys.readouterr().out)["points"])


def check_predictions(sweep, path):
    """A model must take the rows that it was made from, and decide them as its counts say."""
    rows, model = sweep.test_rows(), sweep.model(1)
    decided = Counter(model.predict(rows).tolist())
    assert [decided[value] for value in model.classes_] == sweep.counts("test")[0, 1].sum((0, 1)).tolist()
    np.testing.assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
    assert_readable(command("person", sweep.id, "--test-row", 1).partition("λ_fair")[2])
    assert_readable(command("person", sweep.id, "--typical"))
    if not sweep.spec.setup.reads_group:  # a row with a blank label can be of a group that training never saw
        assert command("predict", sweep.id, path, "--weight", 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_table_gives_a_sound_result_or_our_own_error(seed, tmp_path, capsys):
    random = np.random.default_rng(seed)
    table, sensitive = random_table(random)
    path = written(random, table, tmp_path)
    # Notes on the user's table are ours. Any other warning is a library's, and fails the test.
    for note in (f"{path.name}: ", "New to the model", "Blank in every row"):
        warnings.filterwarnings("ignore", re.escape(note), UserWarning)
    warnings.filterwarnings("ignore", "(?s).*(is left out of the features|is read as numbers|Left out: )")

    check_audit(random, table, path, sensitive)
    options = [word for name in sensitive for word in ("--sensitive", name)]
    assert_readable(command("inspect", path, "--label", "outcome", *options) or "")
    try:
        sweep = train(random, path, sensitive)
    except fairviz.FairvizError as error:
        assert GOOD_REASON.search(str(error)), error
        return
    if seed % 16 == 6:
        sweep.analyse()
    check_sweep(sweep, capsys)
    check_predictions(sweep, path)
