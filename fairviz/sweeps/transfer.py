"""A sweep as one file, for another machine. It holds counts, curves and parameters, and no rare value."""

import io
import json
import re
from math import prod
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow.parquet import read_metadata

from fairviz.analysis import ANALYSES
from fairviz.archive import Archive, most_bytes, not_an_export, pack
from fairviz.data.redaction import redact_embedding, redact_task
from fairviz.errors import FairvizError
from fairviz.sweeps import design_effects, files
from fairviz.training import model_file

SUFFIX = ".fvsweep"
# Only what is named here travels, so a new part that holds rows stays at home unless it is added.
_MEMBER = re.compile(
    "|".join(map(re.escape, [*files.REQUIRED, files.NAME_FILE]))
    + rf"|({'|'.join(ANALYSES)}|(existing|design_effects)-[0-9a-f]{{10}}|design_effects)\.parquet"
    + r"|parameters-[0-9]{1,2}\.safetensors"
)
_COUNTED = "repeat model point split group label prediction count"
_COLUMNS = {
    "curves": "repeat stage step series weight value",
    "embedding": "level point row label group prediction x y svm_a svm_b svm_c",
    "leakage": "repeat source level point attacker auc auc_low auc_high",
    "references": f"{_COUNTED} criterion weight threshold",
    "downstream": _COUNTED,
    "folds": "model point group label prediction count",
    "design_effects": "design_effect",
    "existing": "split point group label existing_prediction prediction count name rule compared",
}
_EMBEDDING = "embedding.parquet"
_ID = re.compile(r"\w[\w .+-]{0,150}\w")
_CELL_BYTES = 8


def sweep_bytes(folder: Path) -> bytes:
    manifest = files.read_manifest(folder)
    files.check_whole(folder)
    with files.reading(folder / files.MANIFEST):
        paths = sorted(path for path in folder.iterdir() if _MEMBER.fullmatch(path.name))
        members = {path.name: path.read_bytes() for path in paths}
    members[files.MANIFEST] = files.manifest_bytes(redact_manifest(manifest))
    for path in paths:
        if path.suffix == ".safetensors":
            with files.reading(path):
                model = model_file.fitted_from(
                    members[path.name], manifest.spec.setup, manifest.task, manifest.spec.weights
                )
            members[path.name] = model_file.parameter_bytes(model_file.redact_model(model))
        elif path.name == _EMBEDDING or path.name.startswith("existing-"):
            del members[path.name]
            if (table := redact_part(path.stem, files.read_table(folder, path.stem), manifest)) is not None:
                members[path.name] = files.table_bytes(table)
    return pack(members)


def redact_manifest(manifest: files.Manifest) -> files.Manifest:
    task = redact_task(manifest.task, reads_group=manifest.spec.setup.reads_group)
    return manifest.model_copy(update={"task": task})


def redact_part(name: str, table: pd.DataFrame, manifest: files.Manifest) -> pd.DataFrame | None:
    """Return an optional table as it leaves the machine, if any of it does. `manifest` is unredacted."""
    if name == "embedding":
        points = redact_embedding(table, manifest.task)
        return points if len(points) else None
    # An audited model's rule can name each group with its threshold.
    if name.startswith("existing-") and redact_manifest(manifest).task.groups != manifest.task.groups:
        return table.assign(rule="")
    return table


def portable(manifest: files.Manifest) -> files.Manifest:
    """Without the folder that its data was read from, which is private here and means nothing elsewhere."""
    recipe = manifest.task.recipe and {k: v for k, v in manifest.task.recipe.items() if k != "folder"}
    return manifest.model_copy(update={"task": manifest.task.model_copy(update={"recipe": recipe})})


def checked_members(archive: Archive) -> tuple[files.Manifest, dict[str, bytes]]:
    """The files of an exported sweep, once each has a known name and has been seen to open."""
    if model_file.CARD in archive.members:
        raise FairvizError(
            f"{archive.name} holds one model, not a sweep. Apply it with `fairviz predict` or fairviz.load."
        )
    if files.MANIFEST not in archive.members:
        raise not_an_export(archive.name)
    with archive.reading(files.MANIFEST):
        fields = json.loads(archive.members[files.MANIFEST])
        archive.refuse_newer(fields["format_version"], files.FORMAT_VERSION)
        manifest = portable(files.Manifest.model_validate(fields))
        _check_task(manifest)
    odd = [name for name in archive.members if not _MEMBER.fullmatch(name)]
    if odd or not _ID.fullmatch(manifest.id):
        found = f"holds a file named {odd[0][:80]!r}" if odd else f"has the id {manifest.id[:80]!r}"
        raise FairvizError(f"{archive.name} {found}, which no fairviz export does. Export the sweep again.")

    members = archive.members | {files.MANIFEST: files.manifest_bytes(manifest)}
    cells = prod(files.counts_shape(manifest))
    for name in dict.fromkeys([*files.REQUIRED, *members]):
        with archive.reading(name):
            content = members[name]
            if name.endswith(".safetensors"):
                model_file.fitted_from(content, manifest.spec.setup, manifest.task, manifest.spec.weights)
            elif name.endswith(".parquet"):
                cells += _cells(content)
                if cells * _CELL_BYTES > 2 * most_bytes():
                    raise FairvizError(
                        f"The tables in {archive.name} would take over {2 * most_bytes() / 1e6:,.0f} MB of "
                        "memory, which is the limit. Export a sweep with fewer weights or repeats."
                    )
                table = pd.read_parquet(io.BytesIO(content))
                if not set(_COLUMNS.get(re.split("[-.]", name)[0], "").split()) <= set(table.columns):
                    raise ValueError("A column is missing.")
                if name.startswith(design_effects.PART):
                    design_effects.parse_effects(table, files.counts_shape(manifest))
                if name == "counts.parquet" and not files.counts_from(table, manifest).any():
                    raise ValueError("No row was counted.")
    return manifest, members


def _check_task(manifest: files.Manifest) -> None:
    task = manifest.task
    shape = len(task.groups), len(task.classes)
    places = [(task.privileged, shape[0]), (task.positive, shape[1]), (task.tracked_class, shape[1])]
    fits = np.shape(task.cell_sizes) == shape and len(task.class_values) == shape[1]
    fits = fits and np.shape(task.test_cell_sizes or task.cell_sizes) == shape
    fits = fits and np.shape(task.effect) in ((), shape) and np.min(task.effect) >= 1
    if not (fits and all(0 <= place < length for place, length in places)):
        raise ValueError("The task's groups and classes do not fit together.")


def _cells(parquet: bytes) -> int:
    """A table's size when open, from its header alone."""
    header = read_metadata(io.BytesIO(parquet))
    unpacked = sum(header.row_group(group).total_byte_size for group in range(header.num_row_groups))
    return max(header.num_rows * header.num_columns, unpacked // _CELL_BYTES)


def export_name(sweep_id: str, weight: float | None = None) -> str:
    """The file name of a sweep, or of its model at one weight."""
    return f"{sweep_id}{SUFFIX}" if weight is None else f"{weight_stem(sweep_id, weight)}{model_file.SUFFIX}"


def weight_stem(sweep_id: str, weight: float) -> str:
    return f"{sweep_id}-weight-{weight:g}"
