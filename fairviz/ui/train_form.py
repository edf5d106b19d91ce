"""The Train page's form, from the choice of data to the button."""

import threading

import streamlit as st

from fairviz.data.task import Task
from fairviz.sweeps.executors import warm_up, worker_pool
from fairviz.sweeps.jobs import Job, reusable_sweep
from fairviz.sweeps.runner import get_workload
from fairviz.sweeps.spec import SweepSpec
from fairviz.ui.method_form import pick_device, pick_method, pick_spec
from fairviz.ui.services import jobs, store
from fairviz.ui.shell import cards
from fairviz.ui.task_picker import pick_task, show_groups
from fairviz.ui.text import errors_shown, plain
from fairviz.views.training import stack_size

# Workers that start at once would take the cores from a browser that is still drawing the form.
_DRAWING_SECONDS = 1.0


def train_form(start: Job | None = None) -> Job | None:
    """The job that the user has just started, if any. The form opens with the choices of `start`."""
    key, start_spec = (start.id, start.spec) if start else ("train", None)
    data_card, groups_card, method_card = cards("form", [1.1, 1.1, 0.9])
    options = st.expander("Preset, weights, repeats, seed, device and decision rule", icon=":material/tune:")
    sweep_options = options.container()
    device_place, rule_place, _ = options.columns([2, 3, 3])
    settings = st.expander("The method's settings", icon=":material/settings:")
    action = st.container(key="train-action")

    # The data comes first: it is on screen while the methods load torch.
    data_card.subheader("1 · Data", anchor=False)
    groups_card.subheader("2 · Groups", anchor=False)
    method_card.subheader("3 · Method", anchor=False)
    with data_card:
        task = pick_task(key, start.task.recipe if start else None, rule_place)
    with groups_card:
        if task:
            show_groups(task.info)
        else:
            st.caption("The groups and their sizes appear here once the data is chosen.")
    warm_workers()
    with method_card:
        method, criterion = pick_method(key, len(task.info.classes) if task else 2, start_spec)
    with device_place:
        device = pick_device(key, start.asked_device if start else "auto")

    spec = None
    with action, errors_shown():
        if task:
            with errors_shown():
                spec = pick_spec(key, task.info, method, criterion, start_spec, sweep_options, settings)
        if advice := _gpu_advice():
            st.info(advice, icon=":material/memory:")
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            pressed = st.button(
                "Train", type="primary", icon=":material/play_arrow:", width=180, disabled=not spec
            )
            if task and spec:
                st.caption(plain(_outlook(task, spec, device)))
        if pressed and task and spec:
            return jobs().start(task, spec, device)
    return None


def warm_workers() -> None:
    """The workers load torch while the visitor reads the form."""
    if not st.session_state.get("workers-warmed"):
        st.session_state["workers-warmed"] = True
        later = threading.Timer(_DRAWING_SECONDS, warm_up)
        later.daemon = True
        later.start()


def _outlook(task: Task, spec: SweepSpec, device: str) -> str:
    from fairviz.training.device import describe_device
    from fairviz.training.device_selection import select_device
    from fairviz.training.gpu_startup import start_gpu

    if found := reusable_sweep(task, spec, store()):
        return f"Already trained, as “{found.name}”: it opens at once. Change the seed to train another."
    selected_device = select_device(device, get_workload(task, spec))
    warmed_choice = str(selected_device), spec.setup.method
    if selected_device.type != "cpu" and st.session_state.get("warmed-gpu") != warmed_choice:
        st.session_state["warmed-gpu"] = warmed_choice
        # The GPU opens while the visitor reads the form. A failure is left for the job to meet and report.
        worker_pool(str(selected_device)).submit(start_gpu, str(selected_device), task, spec.setup)
    where = describe_device(selected_device)
    return f"{stack_size(spec)} on the {where}. Explore opens as soon as they are done."


@st.cache_resource(show_spinner=False)
def _gpu_advice() -> str | None:
    from fairviz.training.device import gpu_advice

    return gpu_advice()
