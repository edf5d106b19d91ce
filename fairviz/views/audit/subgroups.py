"""The worst-treated subgroups in words."""

from typing import Any

import numpy as np

from fairviz.data.values import counted
from fairviz.metrics.decided import Decided
from fairviz.metrics.subgroups import Subgroup, Subgroups
from fairviz.views import words
from fairviz.views.audit.points import unfavourable


def subgroup_table(rows: Decided, search: Subgroups) -> dict[str, Any]:
    if rows.favourable is None:
        return {"title": "", "rows": [], "caption": "Worst-treated subgroups are undefined."}
    label = words.quoted(rows.class_titles[rows.favourable])
    method = (
        f"People labelled {label} who got another decision. The worst of "
        f"{counted(search.tried, 'subgroup')} by {words.listed(search.columns)} were picked on half of them. "
        f"The figures are from the other {search.held_out:,}, and p is corrected for the number picked."
    )
    return {
        "title": f"Wrongly predicted {unfavourable(rows)}",
        "rows": [_row(subgroup) for subgroup in search.found],
        "caption": f"{method} {search.note}".strip() if search.found else search.note,
    }


def _row(subgroup: Subgroup) -> dict[str, Any]:
    p = "p < 0.001" if subgroup.adjusted_p < 0.001 else f"p = {subgroup.adjusted_p:.3f}"
    row = {
        "name": subgroup.name,
        "confirmed": subgroup.confirmed,
        "verdict": "Confirmed" if subgroup.confirmed else "Could be chance",
        "p": p,
        "others": words.percent(subgroup.others_rate),
    }
    if not subgroup.count:
        return row | {"cell": {"text": words.UNDEFINED, "reason": "no held-out rows"}}
    bar = [subgroup.rate, subgroup.rate_low, subgroup.rate_high, subgroup.others_rate]
    cell = {
        "text": words.percent(subgroup.rate),
        "count": f"{subgroup.denied:,} of {subgroup.count:,}",
        "interval": words.percent_range(subgroup.rate_low, subgroup.rate_high),
        "bar": np.nan_to_num(bar).round(4).tolist(),
    }
    return row | {"cell": cell}
