"""Plotly as a file of its own. Inside a component, its 5 MB would be sent again on every change."""

from importlib.metadata import version
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

PLOTLY_URL = f"/fairviz/plotly-{version('plotly')}.js"


def _plotly(_: Request) -> FileResponse:
    script = files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(script), headers={"Cache-Control": "max-age=31536000, immutable"})


PLOTLY_ROUTE = Route(PLOTLY_URL, _plotly)
