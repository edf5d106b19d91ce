import json
import subprocess
import sys

from fairviz import paths

# The sweeps stand in for ready-made ones. A process of its own shows what the pages import.
VISIT = """
import json, sys
from pathlib import Path
from streamlit.testing.v1 import AppTest
import fairviz.methods, fairviz.paths, fairviz.sweeps.grid as grid

root = fairviz.paths.app_folder()
fairviz.paths.app_folder = lambda: Path(sys.argv[1])
grid.PAPER_REPEATS, grid.POISON_RATES = 2, (0.5,)
for method in set(fairviz.methods.METHODS) - {"fsns", "frtrain"}:
    del fairviz.methods.METHODS[method]
seen = {}
for page in ("compare", "robustness"):
    app = AppTest.from_file(root / "pages" / f"{page}.py", default_timeout=120)
    app.session_state["study-dataset"] = "german"
    app.run()
    seen[page] = {
        "problems": [str(problem.value) for problem in [*app.exception, *app.error]],
        "buttons": [button.label for button in app.button],
        "sections": len(app.subheader),
        "plots": len(app.get("bidi_component")),
    }
print(json.dumps(seen | {"torch": "torch" in sys.modules}))
"""


def test_both_pages_open_full_from_ready_made_sweeps_without_torch(trained, tmp_path):
    (tmp_path / "models").symlink_to(trained.own)
    command = [sys.executable, "-c", VISIT, str(tmp_path)]
    result = subprocess.run(command, capture_output=True, text=True, cwd=paths.app_folder())
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == {
        "compare": {"problems": [], "buttons": [], "sections": 5, "plots": 2},
        "robustness": {"problems": [], "buttons": [], "sections": 2, "plots": 2},
        "torch": False,
    }
