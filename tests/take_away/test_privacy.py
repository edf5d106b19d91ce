"""An export holds nothing about an individual, and its model decides as the original does."""

import hashlib
import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import fairviz
from fairviz.archive import unpack
from fairviz.classroom import Limits
from fairviz.cli import main
from fairviz.data.encoding import Encoder
from fairviz.data.private_encoding import fit_model_encoder, redact_encoder
from fairviz.data.task import build_task
from fairviz.sweeps.room.stores import Allowance, VisitorStore
from fairviz.sweeps.store import Store
from fairviz.views.explorer import explorer_data

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROW_COUNT = 1500
SECRETS = ["@example.org", "555-", "Kuru", "Ada Lovelace", "Sentinelese", "Tuvaluan", "Tristan", "987654"]
QUICK = {"weights": [0, 1], "repeats": 1, "settings": {"effort": 0.1}}


def make_table(seed=0):
    generator = np.random.default_rng(seed)
    income = generator.normal(50_000, 9_000, ROW_COUNT).round(2)
    table = pd.DataFrame(
        {
            "income": income,
            "hours": generator.integers(5, 60, ROW_COUNT).astype(object),
            "contact": [f"p{seed}.{n}@example.org" if n % 2 else "none" for n in range(ROW_COUNT)],
            "remark": [f"call 555-{seed}{n:04}" if n % 3 == 0 else "no remark" for n in range(ROW_COUNT)],
            "diagnosis": generator.choice(["flu", "asthma"], ROW_COUNT).astype(object),
            "town": generator.choice(["Bern", "Basel"], ROW_COUNT).astype(object),
            "origin": generator.choice(["north", "south"], ROW_COUNT).astype(object),
            "approved": np.where(income + generator.normal(0, 6_000, ROW_COUNT) > 50_000, "yes", "no"),
        }
    )
    table.loc[:2, "diagnosis"], table.loc[3, "hours"], table.loc[4, "income"] = (
        "Kuru",
        "ask Ada Lovelace",
        987654.32,
    )
    table.loc[10:17, ["origin", "approved"]] = "Sentinelese", "yes"
    table.loc[20:22, "town"] = "Tristan"
    return table


def train(table, directory, roles=(), **options):
    table.to_csv(path := directory / "loans.csv", index=False)
    usual_roles = {"label": "approved", "sensitive": ["origin"], "positive": "yes", "favourable": "yes"}
    return fairviz.sweep(path, roles=usual_roles | dict(roles), **QUICK | options)


def read_text(path):
    """All members, with Parquet decompressed and without the tensors' bytes."""
    texts = []
    for name, content in unpack(path.read_bytes()).members.items():
        if name.endswith(".parquet"):
            content = pd.read_parquet(io.BytesIO(content)).select_dtypes(exclude="number").to_csv().encode()
        elif name.endswith(".safetensors"):
            content = content[8 : 8 + int.from_bytes(content[:8], "little")]
        texts.append(content.decode())
    return "\n".join(texts)


@pytest.mark.parametrize("method", ["match", "fsns", "farconvae"])
@pytest.mark.parametrize("encoding", ["steps", "minmax"])
def test_exports_hold_no_rare_value_and_decide_the_same(tmp_path, method, encoding):
    table, settings = make_table(), {"effort": 0.1, "encoding": encoding}
    roles = {"filters": [{"column": "town", "values": ["Bern", "Basel", "Tristan"]}]}
    sweep = train(table, tmp_path, roles, method=method, settings=settings)
    model = sweep.model(1)
    for path in sweep.export(tmp_path / "a.fvsweep"), model.save(tmp_path / "a.fvmodel"):
        text = read_text(path)
        assert "asthma" in text and "north" in text
        assert [secret for secret in SECRETS if secret in text] == []
        assert hashlib.sha256(b"Kuru").hexdigest()[:12] not in text
        for rows in table, make_table(1):
            np.testing.assert_array_equal(
                fairviz.load(path, 1).predict_proba(rows), model.predict_proba(rows)
            )
    pd.testing.assert_frame_equal(fairviz.load(tmp_path / "a.fvsweep").points, sweep.points)


def test_rare_merged_values_are_unnamed_and_an_import_finds_its_rows(tmp_path):
    table = make_table()
    table.loc[30:33, "origin"] = "Tuvaluan"
    roles = {"groupings": {"origin": {"merged": {"Tuvaluan": "south", "Sentinelese": "south"}}}}
    sweep = train(table, tmp_path, roles, method="farconvae")
    expected, path = sweep.predict(1), sweep.export(tmp_path / "a.fvsweep")
    assert [secret for secret in SECRETS if secret in read_text(path)] == []
    assert fairviz.load(path, 1).predict(table).tolist() == sweep.model(1).predict(table).tolist()
    with pytest.raises(fairviz.FairvizError, match='not trained on "N"'):
        fairviz.load(path, 1).predict(table.assign(origin="N"))
    fairviz.delete_sweep(sweep.id)
    pd.testing.assert_frame_equal(fairviz.import_sweep(path).predict(1), expected)


def test_a_rare_class_is_unnamed(tmp_path):
    table = make_table()
    table.loc[40:42, "approved"] = "Tuvaluan"
    assert "Tuvaluan" not in read_text(train(table, tmp_path).export(tmp_path / "a.fvsweep"))


def test_no_point_of_a_tiny_cell_reaches_an_export_or_a_visitor(tmp_path):
    sweep = train(make_table(), tmp_path).analyse()
    points, tiny_group = sweep.part("embedding"), sweep.task.group_names.index("Sentinelese")
    assert (points["group"] == tiny_group).any()
    Store().share(sweep.id)
    visitor_store = VisitorStore(Allowance(tmp_path / "visitors" / "one", Limits()), Store())
    for received in fairviz.load(sweep.export(tmp_path / "a.fvsweep")), visitor_store.open(sweep.id):
        assert tiny_group not in set(received.part("embedding")["group"])
        assert len(received.part("embedding")) == (points["group"] != tiny_group).sum()
        description = received.task.model_dump_json() + received.fitted().task.model_dump_json()
        assert [secret for secret in SECRETS if secret in description] == []


def test_a_sweep_with_only_tiny_cells_is_exported_without_points_and_still_opens(tmp_path):
    sweep = train(make_table()[30:150], tmp_path).analyse()
    received = fairviz.load(sweep.export(tmp_path / "a.fvsweep"))
    assert sweep.has_part("embedding") and not received.has_part("embedding")
    assert explorer_data(received)["parts"].count(True) == 2


def test_a_comparison_and_a_report_name_no_tiny_group(tmp_path):
    report_path = fairviz.report(train(make_table(), tmp_path), tmp_path / "report.html")
    options = "--label approved --sensitive origin --method match --repeats 1 --no-analyses --effort 0.1 -o"
    arguments = ["compare", str(tmp_path / "loans.csv"), *options.split(), str(tmp_path / "compared")]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    text = "".join(path.read_text() for path in [report_path, *(tmp_path / "compared").iterdir()])
    assert "(rare group 1)" in text
    assert [secret for secret in ("Sentinelese", "Ada Lovelace", "Kuru") if secret in text] == []


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("scheme", ["bins", "minmax"])
def test_an_encoder_stores_no_single_rows_number_or_category(seed, scheme):
    generator = np.random.default_rng(seed)
    row_count = generator.choice([41, 301, 2001])
    amounts = generator.lognormal(generator.integers(-5, 12), 1, row_count)
    codes = pd.Series(generator.zipf(1.5, row_count)).map("code {}".format)
    features = pd.DataFrame(
        {"amount": amounts, "once": [amounts[0]] + [np.nan] * (row_count - 1), "code": codes}
    )
    task = build_task(features, np.arange(row_count) % 2, np.arange(row_count) % 3, keep=True)
    encoder = fit_model_encoder(task, task.features, task.y, scheme)
    amount, once, code = encoder.columns
    stored = [amount.median, amount.centre, amount.centre + amount.scale, once.median, once.centre]
    assert not np.isclose(np.array(stored)[:, None], amounts, rtol=1e-9, atol=0).any()
    assert amount.median == pytest.approx(np.median(amounts), abs=0.1 * amounts.std())
    assert all((codes == name).sum() >= 10 for name in (*code.categories, *code.pooled))
    assert np.isfinite(encoder.transform(features).dense()).all()


def test_an_encoder_that_lists_its_pooled_values_is_redacted_without_changing_their_encoding():
    table = make_table()
    task = build_task(table[["contact", "diagnosis"]], table["approved"], table["town"])
    encoder = Encoder.fit(task.features, task.y)
    redacted = redact_encoder(encoder, task.info)
    assert "Kuru" in encoder.model_dump_json()
    assert [secret for secret in SECRETS if secret in redacted.model_dump_json()] == []
    np.testing.assert_array_equal(redacted.transform(table).dense(), encoder.transform(table).dense())
