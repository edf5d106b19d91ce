"""How fair is the model that I already have?"""

from contextlib import nullcontext

import streamlit as st

from fairviz.data.datasets import DATASETS
from fairviz.metrics.scored_table import decide_table
from fairviz.ui.address import open_address
from fairviz.ui.alternative import show_alternative
from fairviz.ui.audit import show_sheet
from fairviz.ui.audit_form import (
    describe,
    form_area,
    pick_request,
    pick_subgroup_columns,
    usual_subgroup_columns,
)
from fairviz.ui.audit_request import example_request, write_linked_request
from fairviz.ui.table_picker import remembered
from fairviz.ui.text import errors_shown, plain
from fairviz.views.audit.sheet import Sheet

open_address()
form = form_area()
with errors_shown():
    with form or nullcontext():
        request = pick_request() if form else example_request()
    if request is None:
        st.caption("The audit appears here once the table has a label, groups and a model's output.")
        st.stop()
    write_linked_request(request)
    table = request.table
    sheet = remembered(
        "audit-sheet", request.key, lambda: Sheet(decide_table(table.frame, request.roles, request.output))
    )
    with form or nullcontext():
        search_by = (pick_subgroup_columns if form else usual_subgroup_columns)(request, sheet.rows)
    example = DATASETS.get(table.builtin or "")
    caveat = f" {plain(example.caveat)}" if example else ""
    st.caption(describe(request, sheet.rows) + caveat, help=example and plain(example.credit))
    show_alternative(request, show_sheet(sheet, request.key, search_by))
