"""The dashboard: navigation only. Start it with `fairviz`, or `streamlit run app.py` in a clone."""

import streamlit as st
from starlette.middleware import Middleware

from fairviz.ui.server.gate import Gate
from fairviz.ui.server.pauses import page_run
from fairviz.ui.server.plotly_file import PLOTLY_ROUTE
from fairviz.ui.server.start import lifespan
from fairviz.ui.server.static_files import StaticFiles
from fairviz.ui.shell import dress, register_page, show_uncaught

PAGES = {
    "explore": "tune",
    "train": "model_training",
    "compare": "stacked_line_chart",
    "robustness": "shield",
    "data": "table",
    "audit": "fact_check",
    "learn": "school",
    "report": "description",
}


def main() -> None:
    pages = [
        st.Page(f"pages/{name}.py", title=name.title(), icon=f":material/{icon}:", default=name == "explore")
        for name, icon in PAGES.items()
    ]
    with page_run():
        dress()
        page = st.navigation(pages, position="top")
        register_page(page.url_path)
        page.run()


# With a plain script, a deep link to a fresh server would run its page without this file.
app = st.App(
    main,
    routes=[PLOTLY_ROUTE],
    middleware=[Middleware(Gate), Middleware(StaticFiles)],
    lifespan=lifespan,
    on_script_error=show_uncaught,
)
