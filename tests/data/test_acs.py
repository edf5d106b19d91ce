import io
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from fairviz.data.catalog import attribute_values, load_table, load_task
from fairviz.data.recipes import restore_task
from fairviz.data.uploads import Uploads
from fairviz.errors import FairvizError

ARCHIVE = "/data/pums/2018/1-Year/csv_pri.zip"
DICTIONARY = "/tech_docs/pums/data_dict/PUMS_Data_Dictionary_2018.csv"
MEANINGS = b'NAME,MAR,C,1,"Marital status"\nVAL,MAR,C,1,"b","b","N/A"\nVAL,MAR,C,1,"1","1","Wed, for now"\n'


def people(fips=44, rows=900):
    """Made-up people in the Census layout."""
    random = np.random.default_rng(fips)
    small = ["COW", "SCHL", "MAR", "POBP", "RELP", "ESP", "MIG", "CIT", "JWTR", "POWPUMA", "PUMA", "ESR"]
    return pd.DataFrame(
        {
            "RT": "P",
            "SERIALNO": [f"2018HU{row:07}" for row in range(rows)],
            "ST": fips,
            **{column: random.integers(1, 4, rows) for column in small},
            "SEX": random.integers(1, 3, rows),
            "DIS": random.integers(1, 3, rows),
            "RAC1P": random.choice([1, 2, 6], rows),
            "OCCP": random.choice(["0010", "0020", ""], rows),
            "AGEP": random.integers(10, 70, rows),
            "PWGTP": random.integers(0, 9, rows),
            "POVPIP": random.integers(0, 502, rows),
            "PINCP": random.integers(-5, 500, rows) * 100,
            "WKHP": pd.array(random.choice([20, 40, None], rows), dtype="Int64"),
            "JWMNP": pd.array(random.choice([5, 15, 15, 30, 30, 60, None], rows), dtype="Int64"),
        }
    )


def zipped(name="psam_p44.csv"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, people().to_csv(index=False))
    return buffer.getvalue()


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """A stand-in for the Bureau. Every test here points at it, so none can reach the real one."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            body = server.files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body) + server.withheld))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.requests, server.withheld = {ARCHIVE: zipped(), DICTIONARY: MEANINGS}, [], 0
    monkeypatch.setenv("FAIRVIZ_CENSUS_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("FAIRVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_income_is_downloaded_once_filtered_and_cut_in_three(site):
    steps = []
    task = load_task("acs-income", states=["ri"], progress=lambda *step: steps.append(step))

    raw = people()
    raw = raw[(raw.AGEP > 16) & (raw.PWGTP >= 1) & (raw.PINCP > 100) & raw.WKHP.notna() & (raw.RAC1P <= 2)]
    assert [task.info.group_names[group] for group in task.a] == list(raw.RAC1P.map({1: "White", 2: "Black"}))
    low, high = raw.PINCP[task.y == 0].max(), raw.PINCP[task.y == 1].max()
    assert task.info.classes == (f"{low:,} and under", f"{low + 1:,} to {high:,}", f"over {high:,}")
    assert np.allclose(np.bincount(task.y) / len(raw), 1 / 3, atol=0.01)
    assert set(task.features["marital status"]) == {"Wed, for now", "code 2", "code 3"}
    assert task.features.shape[1] == 9
    assert ("Downloading csv_pri.zip", 1.0) in steps
    assert all(0 <= done <= 1 for _, done in steps)

    assert load_task(**task.info.recipe).info == task.info
    assert site.requests == [ARCHIVE, DICTIONARY]


def test_travel_time_leaves_out_people_who_work_at_home():
    task = load_task("acs-travel-time", ["sex"], states=["RI"])
    raw = people().query("AGEP > 16 and PWGTP >= 1 and ESR == 1")
    assert task.info.rows == raw.JWMNP.notna().sum()
    assert f"Left out: {raw.JWMNP.isna().sum()} rows with a blank label." in task.info.notes
    assert (task.info.positive, task.info.favourable) == (2, 0)


def test_a_folder_is_read_without_any_request(site, tmp_path):
    (tmp_path / "csv_pri.zip").write_bytes(zipped())
    people(6).to_csv(tmp_path / "psam_p06.csv", index=False)
    task = load_task("acs-travel-time", folder=tmp_path)
    assert task.info.recipe["states"] == ["CA", "RI"]
    assert load_task("acs-travel-time", states=["RI", "CA"], folder=tmp_path).info == task.info
    assert task.features["home area"].nunique() == 6
    defaults = {
        entry.value: entry.default for entry in attribute_values("acs-income", "race", folder=tmp_path)
    }
    assert defaults == {"White": "White", "Black": "Black", "Asian": None}
    with pytest.raises(FairvizError, match=r"csv_pny\.zip"):
        load_task("acs-income", states=["NY"], folder=tmp_path)
    assert site.requests == []


@pytest.mark.parametrize("dictionary", [b"", b"<html>Sign in</html>"])
def test_without_the_dictionary_groups_are_still_readable(site, dictionary):
    site.files[DICTIONARY] = dictionary
    table = load_table("acs-income", states=["RI"])
    assert set(table["sex"]) == {"Male", "Female"}
    assert set(table["marital status"]) == {"code 1", "code 2", "code 3"}


@pytest.mark.parametrize("fault", ["absent", "cut off", "web page", "changed byte", "other state"])
def test_a_broken_download_leaves_nothing_and_can_be_retried(site, tmp_path, fault):
    good = site.files[ARCHIVE]
    site.withheld = 100 if fault == "cut off" else 0
    site.files[ARCHIVE] = {
        "absent": b"",
        "cut off": good[:-100],
        "web page": b"<html>Sign in</html>",
        "changed byte": good[:900] + bytes([good[900] ^ 255]) + good[901:],
        "other state": zipped("psam_p06.csv"),
    }[fault]
    with pytest.raises(FairvizError, match=r"csv_pri\.zip"):
        load_task("acs-income", states=["RI"])
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []

    site.files[ARCHIVE], site.withheld = good, 0
    assert len(load_task("acs-income", states=["RI"]).info.classes) == 3


def test_with_no_network_the_message_is_enough_to_go_on(tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("FAIRVIZ_CENSUS_URL", url)
        cache = tmp_path / "home" / "downloads" / "acs-2018"
        with pytest.raises(FairvizError) as error:
            load_task("acs-income", states=["RI"])
        assert f"Fetch {url}{ARCHIVE} and put it in {cache}." in str(error.value)
        (cache / "csv_pri.zip").write_bytes(zipped())
        assert load_task("acs-income", states=["RI"]).info.group_names == ["Black", "White"]


def test_another_years_file_is_refused_by_the_column_it_lacks(tmp_path):
    people().drop(columns="RELP").to_csv(tmp_path / "psam_p44.csv", index=False)
    with pytest.raises(FairvizError, match=r"psam_p44\.csv.*2018.*RELP"):
        load_task("acs-income", folder=tmp_path)


@pytest.mark.parametrize(("states", "message"), [(None, "Choose the states"), (["XX"], 'no state "XX"')])
def test_states_must_be_chosen_and_real(site, states, message):
    with pytest.raises(FairvizError, match=message):
        load_task("acs-income", states=states)
    assert site.requests == []


def test_a_failed_dictionary_download_is_retried_and_earlier_tasks_keep_their_rows(site, tmp_path):
    site.files[DICTIONARY], steps = b"", []
    coded_task = load_task("acs-income", states=["RI"], progress=lambda text, done: steps.append(text))
    assert any("HTTP 404" in step for step in steps)
    site.files[DICTIONARY] = MEANINGS
    assert "Wed, for now" in set(load_task("acs-income", states=["RI"]).features["marital status"])
    restored = restore_task(coded_task.info, Uploads(tmp_path))
    pd.testing.assert_frame_equal(restored.features, coded_task.features)
    assert site.requests == [ARCHIVE, DICTIONARY, DICTIONARY]


def test_an_http_error_names_its_status(site):
    del site.files[ARCHIVE]
    with pytest.raises(FairvizError, match="HTTP 404 Not Found"):
        load_task("acs-income", states=["RI"])
