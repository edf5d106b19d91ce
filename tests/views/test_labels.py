import random
from datetime import UTC, datetime, timedelta

from fairviz.views.labels import make_labels_distinct


def test_versions_of_one_name_state_their_age():
    now = datetime.now(UTC)
    labels = {"0000aaaaaa": "scored.csv", "0000bbbbbb": "scored.csv", "adult": "Adult"}
    created = {"0000aaaaaa": now - timedelta(seconds=1), "0000bbbbbb": now}
    assert make_labels_distinct(labels, created) == {
        "0000aaaaaa": "scored.csv (older, aaaaaa)",
        "0000bbbbbb": "scored.csv (newest, bbbbbb)",
        "adult": "Adult",
    }


def test_any_labels_become_distinct_on_screen():
    generator = random.Random(0)
    ids = ["a", "b", "x-123456", "y-123456", "", 1.0, 1.0000001, None]
    texts = ["t", "t ", "t  u", "t u", "t (a)", "t (b)", "t ('a')", ""]
    for _ in range(500):
        labels = {key: generator.choice(texts) for key in generator.sample(ids, generator.randint(1, 8))}
        distinct = make_labels_distinct(labels)
        assert list(distinct) == list(labels)
        assert len({" ".join(label.split()) for label in distinct.values()}) == len(labels)
        assert all(distinct[key].startswith(labels[key]) for key in labels)
