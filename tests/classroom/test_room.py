import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from fairviz import classroom
from fairviz.archive import pack, unpack
from fairviz.cli import main
from fairviz.data.catalog import builtin_roles, builtin_table, load_task
from fairviz.data.reading import read_file
from fairviz.data.recipes import rebuild_task
from fairviz.data.roles import Roles
from fairviz.errors import FairvizError
from fairviz.methods import METHODS
from fairviz.sweeps import jobs as job_module
from fairviz.sweeps.executors import InlineExecutor
from fairviz.sweeps.existing import add_existing
from fairviz.sweeps.grid import PAPER_REPEATS
from fairviz.sweeps.jobs import Job
from fairviz.sweeps.progress import Reporter
from fairviz.sweeps.room.size import check_size
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.transfer import sweep_bytes
from fairviz.views.training import activity
from tests.data.files import loans

PATIENCE = 120
ROLES = Roles(label="approved", sensitive=("gender",))


@pytest.fixture(scope="module")
def german():
    return load_task("german")


@pytest.fixture(scope="module")
def table():
    return read_file(loans().to_csv(index=False).encode(), "loans.csv")


class Trainer:
    """Real training in one thread, which a test can hold back and count."""

    def __init__(self, train):
        self.train, self.seeds, self.free = train, [], threading.Event()
        self.thread = ThreadPoolExecutor(1)
        self.free.set()

    def __call__(self, task, spec, store, executor, device, progress):
        Reporter(progress, 0)(0.0, 0, [])
        self.seeds.append(spec.seed)
        while not self.free.wait(0.01):
            progress.check()
        return self.train(task, spec, store, self.thread, device, progress)


@pytest.fixture(autouse=True)
def trainer(monkeypatch):
    trainer, analyse = Trainer(job_module.train_sweep), job_module.analyse_sweep
    monkeypatch.setattr(job_module, "train_sweep", trainer)
    monkeypatch.setattr(job_module, "analyse_sweep", lambda s, _, *rest: analyse(s, trainer.thread, *rest))
    return trainer


def spec(task, seed=0, **options):
    usual = {"weights": [0, 2], "repeats": 1, "settings": {"effort": 0.2}}
    return resolve_spec(task.info, "fsns", seed=seed, **(usual | options))


def start(room, who, task, seed=0, analyses=()):
    return room.jobs(who).start(task, spec(task, seed), "cpu", analyses)


def finished(job):
    assert job.wait(PATIENCE) and job.status().phase == "done", job.error
    return job


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def ids(store):
    return [sweep.id for sweep in store.listing()[0]]


def test_a_visitor_cannot_reach_anothers_table_task_job_or_sweep(open_room, table):
    room = open_room()
    ann, bob = room.store("ann"), room.store("bob")
    task = ann.uploads.task(table, ROLES)
    saved = ann.uploads.save_task(task)
    job = finished(start(room, "ann", task))

    assert (ids(bob), bob.uploads.tables(), bob.uploads.tasks(), room.jobs("bob").all()) == ([], [], [], [])
    assert room.jobs("bob").get(job.id) is None and ids(room.host) == []
    by_path = f"../../{ann.own.parent.name}/sweeps/{job.sweep_id}"
    for sweep_id in (job.sweep_id, by_path, str(ann.own / job.sweep_id)):
        for act in (bob.open, bob.delete, lambda sweep_id: bob.rename(sweep_id, "mine")):
            with pytest.raises(FairvizError, match="There is no sweep"):
                act(sweep_id)
    with pytest.raises(FairvizError, match="are not here"):
        rebuild_task(task.info.recipe, bob.uploads)
    # An export names its table, which must not fetch it.
    imported = bob.adopt(unpack(sweep_bytes(ann.open(job.sweep_id).folder)))
    with pytest.raises(FairvizError, match="are not here"):
        imported.rows()
    bob.uploads.delete(table.id)
    bob.uploads.delete_task(saved)
    bob.delete(job.sweep_id)
    assert ann.uploads.tasks() == [saved] and ann.open(job.sweep_id).rows().info == task.info


def test_identical_uploads_give_nothing_away_of_each_other(open_room, table, trainer):
    room = open_room()
    for who in ("ann", "bob"):
        job = finished(start(room, who, room.store(who).uploads.task(table, ROLES, f"{who}'s")))
        assert not job.found and room.store(who).open(job.sweep_id).task.title == f"{who}'s"
    room.store("bob").uploads.delete(table.id)
    assert len(trainer.seeds) == 2 and room.store("ann").uploads.has(table.id)


def test_a_shared_sweep_can_be_opened_but_has_no_rows_and_cannot_be_changed(open_room, table):
    room = open_room()
    task, ann = room.host.uploads.task(table, ROLES), room.store("ann")
    sweep_id = finished(Job(task, spec(task), room.host, "cpu", (), InlineExecutor)).sweep_id
    assert ids(ann) == []
    assert CliRunner().invoke(main, ["sweeps", "share", sweep_id]).exit_code == 0
    sweep = ann.open(sweep_id)
    assert sweep.points.equals(room.host.open(sweep_id).points) and ann.uploads.tables() == []
    refused = {
        "are not here": sweep.test_rows,
        "cannot be changed": lambda: ann.rename(sweep_id, "mine"),
        "or deleted": lambda: ann.delete(sweep_id),
        "Only the host": lambda: ann.share(sweep_id, False),
        "not yours": lambda: add_existing(sweep, task, task.y, "old", "rule"),
    }
    for message, act in refused.items():
        with pytest.raises(FairvizError, match=message):
            act()
    assert "shared" not in unpack(sweep_bytes(sweep.folder)).members
    room.host.share(sweep_id, False)
    assert ids(ann) == []


def test_built_in_data_trains_once_and_nobodys_cancel_or_delete_takes_it_away(open_room, german, trainer):
    room = open_room()
    trainer.free.clear()
    ann, bob = start(room, "ann", german), start(room, "bob", german)
    more = start(room, "cat", german, analyses=["leakage"])
    assert ann.id != bob.id
    ann.cancel()
    ann.wait(PATIENCE)
    trainer.free.set()
    finished(bob), finished(more)
    assert ann.status().phase == "cancelled" and ids(room.store("ann")) == []
    room.store("bob").rename(bob.sweep_id, "Bob's")
    room.store("bob").delete(bob.sweep_id)
    finished(start(room, "dan", german))
    for who in ("cat", "dan"):
        sweep = room.store(who).open(bob.sweep_id)
        assert sweep.name == sweep.default_name and sweep.has_part("leakage") and sweep.fitted()
    assert trainer.seeds == [0]


def test_a_stored_built_in_table_trains_once_under_each_visitors_own_title(open_room, trainer):
    room = open_room()
    for who in ("ann", "bob"):
        task = room.store(who).uploads.task(builtin_table("german"), builtin_roles("german"), f"{who}'s")
        job = finished(start(room, who, task))
        assert room.store(who).open(job.sweep_id).rows().info.title == f"{who}'s"
    assert b"ann's" not in b"".join(path.read_bytes() for path in job.sweep.folder.iterdir())
    assert trainer.seeds == [0]


def test_the_queue_keeps_its_order_shows_places_and_is_bounded(open_room, german, trainer):
    room = open_room(jobs_at_once=1, jobs_in_all=4, jobs_a_visitor=2)
    trainer.free.clear()
    jobs = [start(room, who, german, seed) for seed, who in enumerate(["ann", "ann", "bob", "cat"])]
    until(lambda: trainer.seeds)
    assert [job.place for job in jobs] == [None, 1, 2, 3]
    assert activity(jobs[3], jobs[3].status()) == "Waiting: place 3 in the queue"
    with pytest.raises(FairvizError, match="You have 2 jobs"):
        start(room, "ann", german, 9)
    with pytest.raises(FairvizError, match="queue is full"):
        start(room, "dan", german, 9)
    assert start(room, "dan", german, 2).place == 2  # joining another's job takes no place

    jobs[1].cancel()
    until(lambda: jobs[3].place == 2)
    jobs[0].cancel()
    until(lambda: jobs[3].place == 1)
    trainer.free.set()
    finished(jobs[3])
    assert trainer.seeds == [0, 2, 3]


def test_a_job_that_overstays_is_stopped(open_room, german, trainer):
    trainer.free.clear()
    job = start(open_room(job_minutes=0.001), "ann", german)
    assert job.wait(PATIENCE) and "stopped after" in job.error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repeats": 50, "weights": range(4)}, "200 models"),
        ({"settings": {"effort": 5000}}, "training steps"),
        ({"settings": {"epochs": 1e5}}, "training steps"),
        ({"weights": range(100), "settings": {"effort": 400, "batch_size": 1000}}, "operations"),
    ],
)
def test_a_large_job_is_refused(open_room, german, options, message):
    with pytest.raises(FairvizError, match=message):
        open_room().jobs("ann").start(german, spec(german, **options))


def test_every_methods_defaults_are_within_the_limits():
    task = load_task("adult")
    for method in METHODS:
        wanted = resolve_spec(task.info, method, repeats=PAPER_REPEATS)
        assert check_size(task, wanted, classroom.Limits()) < classroom.Limits().visitor_bytes / 10


def test_storage_is_capped_for_each_visitor_and_for_the_room(open_room, table, german):
    room = open_room()
    room.store("ann").uploads.add(table)
    one = room.stored_bytes()
    room = open_room(visitor_bytes=1.5 * one, room_bytes=2.5 * one)
    other = read_file(loans().iloc[1:].to_csv(index=False).encode())
    for act in (lambda: room.store("ann").uploads.add(other), lambda: start(room, "ann", german)):
        with pytest.raises(FairvizError, match="each visitor has"):
            act()
    room.store("bob").uploads.add(table)
    with pytest.raises(FairvizError, match="are full"):
        room.store("cat").uploads.add(table)
    assert room.stored_bytes() == 2 * one
    room.clear()
    room.store("cat").uploads.add(table)
    assert room.store("ann").uploads.tables() == []


def test_the_pool_forgets_old_sweeps_but_their_visitors_keep_them(open_room, german, trainer):
    room = open_room(pool_bytes=1)
    for who, seed in [("ann", 0), ("ann", 1), ("bob", 0)]:
        finished(start(room, who, german, seed))
    assert trainer.seeds == [0, 1, 0] and len(ids(room.store("ann"))) == 2


def test_large_files_are_refused(open_room):
    content, swelling = loans().to_csv(index=False).encode(), pack({"a": bytes(100_000)})
    for limit in ("upload_bytes", "rows", "cells"):
        open_room(**{limit: 100})
        with pytest.raises(FairvizError, match="the limit is"):
            read_file(content)
    open_room(unpacked_bytes=50_000)
    with pytest.raises(FairvizError, match="the limit is"):
        unpack(swelling)


@pytest.mark.parametrize("source", [{"states": ["RI"]}, {"folder": "."}])
def test_no_recipe_downloads_or_reads_a_folder(open_room, source):
    with pytest.raises(FairvizError, match="neither downloads"):
        rebuild_task({"name": "acs-income", **source}, open_room().store("ann").uploads)


def test_no_message_names_a_path(open_room, german, table, trainer, tmp_path):
    room = open_room()
    ann, bob = room.store("ann"), room.store("bob")
    (ann.own / "damaged").mkdir(parents=True)
    bob.own.parent.write_text("a file, not a folder")
    messages = [ann.listing()[1]["damaged"]]
    for act in (lambda: bob.uploads.add(table), bob.check_writable):
        with pytest.raises(FairvizError) as caught:
            act()
        messages.append(str(caught.value))
    trainer.train = lambda *_: (tmp_path / "missing").read_text()
    job = start(room, "ann", german)
    assert job.wait(PATIENCE) and job.error == classroom.UNEXPECTED
    assert not any("/" in message for message in messages)


def test_heavy_work_takes_turns(open_room):
    open_room(heavy_at_once=1, heavy_wait_seconds=0.01)
    work = classroom.heavy_work()(lambda: "done")
    with ThreadPoolExecutor(1) as other:
        with classroom.heavy_work():
            assert work() == "done"
            with pytest.raises(FairvizError, match="busy"):
                other.submit(work).result()
        assert other.submit(work).result() == "done"
