import os
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection
from typing import get_args

import pytest
from click.testing import CliRunner

from fairviz.cli import COMMANDS, main
from fairviz.cli.dashboard import choose_port
from fairviz.cli.train import train
from fairviz.data.catalog import DATASETS
from fairviz.data.info import DecisionRule
from fairviz.methods import METHODS, method_class
from fairviz.metrics.gaps import CRITERIA
from fairviz.sweeps.spec import DEFAULT_REPEATS
from fairviz.training.setup import Preset
from tests.cli.commands import FAIRVIZ, address_of, free_port, started

HEAVY = {"numpy", "pandas", "torch", "streamlit", "plotly", "sklearn", "scipy", "pydantic", "rich", "joblib"}


def test_help_loads_no_heavy_library():
    script = f"""
import sys
from fairviz.cli import main
for command in [[], *([name] for name in {COMMANDS})]:
    main([*command, "--help"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "--no-browser" in result.stdout and "--sensitive" in result.stdout
    assert not HEAVY & set(result.stderr.split())


def test_what_help_spells_out_to_stay_light_matches_the_library():
    options = {option.name: option for option in train.params}
    assert options["criterion"].type.choices == CRITERIA
    assert options["preset"].type.choices == get_args(Preset)
    assert options["rule"].type.choices == get_args(DecisionRule.model_fields["kind"].annotation)
    assert options["repeats"].default == DEFAULT_REPEATS
    assert all(name in train.help for name in DATASETS)


@pytest.mark.parametrize("method", METHODS)
def test_every_setting_is_listed(method):
    lines = CliRunner().invoke(main, ["methods", method], catch_exceptions=False).stdout.splitlines()
    rows = {line.split()[0]: line for line in lines if line.strip()}
    assert set(method_class(method).settings_type.model_fields) <= set(rows)
    assert "whole, ≥ 16 and ≤ " in rows["batch_size"]


def test_a_data_set_lists_its_values_and_their_usual_groups():
    listing = " ".join(CliRunner().invoke(main, ["datasets", "adult"]).stdout.split())
    assert "race Black 4,685 Not White" in listing


def test_a_busy_port_is_refused_by_name_and_passed_over_by_default():
    port = choose_port(None)
    with socket.create_server(("127.0.0.1", port)):
        assert choose_port(None) != port
        result = CliRunner().invoke(main, ["--port", str(port), "--no-browser"])
    assert result.exit_code == 1 and f"Cannot use port {port}" in result.stderr


def test_the_dashboard_stays_on_loopback_whatever_streamlit_is_told(tmp_path):
    # Another loopback address stands in for a public one.
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/config.toml").write_text('[server]\naddress = "127.0.0.2"\nbaseUrlPath = "x"')
    port = free_port()
    command = [*FAIRVIZ, "--port", str(port), "--no-browser"]
    with started(command, tmp_path, STREAMLIT_SERVER_ADDRESS="127.0.0.2") as dashboard:
        assert address_of(dashboard) == f"http://127.0.0.1:{port}"
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", "/_stcore/health")
        assert connection.getresponse().read() == b"ok"
        listening = [c.laddr for c in dashboard.net_connections() if c.status == "LISTEN"]
        assert listening == [("127.0.0.1", port)]
        os.killpg(dashboard.pid, signal.SIGINT)
        assert "Traceback" not in dashboard.communicate(timeout=60)[1]
        assert dashboard.returncode == 0
