"""What is in this table, and which columns give the group away?"""

import streamlit as st

from fairviz.data.catalog import DATASETS
from fairviz.ui.address import open_address, read_parameter, write_parameter
from fairviz.ui.audit_form import offer_audit
from fairviz.ui.data_form import data_form
from fairviz.ui.services import uploads
from fairviz.ui.shell import cards
from fairviz.ui.stored_tables import opened_task, show_stored
from fairviz.ui.table_picker import choose_table, pick_table
from fairviz.ui.text import plain

st.title("Start from your own table", anchor=False)
st.caption(
    "It needs a row for each person or decision, a column with the outcome, and a column such as sex, race "
    "or age. fairviz suggests the rest, and one button trains."
)
shipped = {name: dataset for name, dataset in DATASETS.items() if not dataset.downloaded}
open_address()
if table_id := read_parameter(
    "table", lambda ids: ids[-1] if ids[-1] in shipped else uploads().read(ids[-1]).id, ""
):
    choose_table("data", table_id)
with st.container():
    table = pick_table("data", list(shipped))
# An upload that is not stored yet cannot be opened from an address.
write_parameter(
    "table", [table.builtin or table.id] if table and (table.builtin or uploads().has(table.id)) else []
)
with st.container():
    if table:
        offer = st.container()
        roles = data_form(table, opened_task(table))
        with offer:
            offer_audit(table, roles)
    else:
        st.subheader("Or look around first", anchor=False)
        for card, (name, dataset) in zip(cards("shipped", [1] * len(shipped)), shipped.items(), strict=True):
            card.markdown(f"**{dataset.title}**  \n{plain(dataset.description)}")
            card.button(f"Open {dataset.title}", on_click=choose_table, args=("data", name))
show_stored("data")
