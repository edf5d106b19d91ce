from streamlit.testing.v1 import AppTest

from fairviz import paths
from fairviz.ui import sections
from fairviz.ui.server import warming
from fairviz.views.theme import LIGHT


def test_compare_opens_on_what_was_computed_for_it(monkeypatch):
    warming._compare(LIGHT)
    monkeypatch.delattr(sections, "comparison_sections")
    app = AppTest.from_file(paths.app_folder() / "pages" / "compare.py", default_timeout=120).run()
    assert not app.exception
    assert len(app.get("bidi_component")) == 2
