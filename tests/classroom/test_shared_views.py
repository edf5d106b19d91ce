import json

import numpy as np
import pandas as pd

from fairviz.data.task import make_task
from fairviz.ui.explorer import page_data, stored_parts, stored_state
from tests.views.sweeps import train


def test_visitors_are_not_served_the_hosts_cached_view_of_a_shared_sweep(open_room):
    room, generator = open_room(), np.random.default_rng(0)
    groups = pd.Series(["north"] * 300 + ["south"] * 292 + ["Tiny village"] * 8, name="region")
    features = pd.DataFrame(generator.normal(size=(600, 2)), columns=["a", "b"])
    task = make_task(features, np.arange(600) % 2, groups)
    sweep = train(room.host.own.parent, task, ["embedding"], weights=(0, 1), effort=0.2)
    room.host.share(sweep.id)
    views = [store.open(sweep.id) for store in (room.host, room.store("a visitor"))]
    host_text, visitor_text = (page_data(view, stored_parts(view), analysing=False) for view in views)

    assert "Tiny village" in host_text and "Tiny village" not in visitor_text
    tiny_index = task.info.group_names.index("Tiny village")
    assert tiny_index in json.loads(host_text)["scatter"]["group"]
    assert tiny_index not in json.loads(visitor_text)["scatter"]["group"]
    assert stored_state(views[0]) != stored_state(views[1])
