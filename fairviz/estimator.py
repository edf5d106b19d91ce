"""`FairClassifier`: one method at one weight, as a scikit-learn estimator."""

import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from fairviz.data.arguments import check_argument_types
from fairviz.data.coding import Labels, align, as_frame, one_column
from fairviz.data.encoding import Encoded
from fairviz.data.groups import group_positions
from fairviz.data.info import DecisionRule
from fairviz.data.split import Split, split_rows
from fairviz.data.task import build_task, warn_of_exclusions
from fairviz.errors import FairvizError
from fairviz.methods import DEFAULT_METHOD
from fairviz.metrics.columns import checked_weights
from fairviz.saving import FilePath, save_file
from fairviz.training.calibration import probabilities
from fairviz.training.fit import fit_stack
from fairviz.training.fitted import Fitted
from fairviz.training.model_file import model_bytes
from fairviz.training.setup import resolve_setup, resolve_weights


class FairClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A fair representation with its classifier, fitted on a raw table.

    `fairness_weight` is λ_fair: 0 means no fairness term. `settings` override the method's preset by name.
    `fit` holds out 15% of the rows for the decision rule and calibration, and trains on the rest. No weight
    guarantees fairness: judge the model on other rows with `fairviz.audit`.
    """

    # Asked for by default, so that a Pipeline or a search hands the groups on without any `set_fit_request`.
    __metadata_request__fit: ClassVar = {"sensitive_features": True}
    __metadata_request__predict: ClassVar = {"sensitive_features": True}
    __metadata_request__predict_proba: ClassVar = {"sensitive_features": True}
    __metadata_request__score: ClassVar = {"sensitive_features": True}
    __metadata_request__transform: ClassVar = {"sensitive_features": True}

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        fairness_weight: float = 1.0,
        *,
        criterion: str | None = None,
        preset: str = "default",
        settings: Mapping[str, Any] | None = None,
        positive: Any = None,
        rule: DecisionRule | None = None,
        keep: Collection[str] | bool = (),
        device: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.method = method
        self.fairness_weight = fairness_weight
        self.criterion = criterion
        self.preset = preset
        self.settings = settings
        self.positive = positive
        self.rule = rule
        self.keep = keep
        self.device = device
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @classmethod
    def from_fitted(cls, model: Fitted, seed: int | None = None) -> Self:
        setup, task = model.setup, model.task
        classifier = cls(
            setup.method,
            model.weights[0],
            criterion=setup.criterion,
            preset=setup.preset,
            settings=setup.settings,
            positive=task.label_values[task.positive],
            rule=task.rule,
            random_state=seed,
        )
        classifier.feature_names_in_ = np.array(
            [column.name for column in model.encoder.columns], dtype=object
        )
        classifier.n_features_in_ = len(classifier.feature_names_in_)
        return classifier._adopt(model)

    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None) -> Self:
        """`notes_` then lists what was left out, such as an ID column, which `keep` puts back."""
        if sensitive_features is None:
            raise FairvizError(
                "Pass each row's group: fit(X, y, sensitive_features=a). In a Pipeline or a search, "
                "first call sklearn.set_config(enable_metadata_routing=True)."
            )
        if y is None:
            raise FairvizError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        check_argument_types(self.get_params())
        _check_array(X, least_rows=2)
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        task = build_task(X, y, sensitive_features, positive=self.positive, rule=self.rule, keep=self.keep)
        warn_of_exclusions(task.info)
        setup = resolve_setup(task.info, self.method, self.criterion, self.preset, self.settings)
        weights = resolve_weights(task.info, setup, [self.fairness_weight])
        try:
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        except ValueError as error:
            raise FairvizError(f"`random_state` is invalid: {error}") from None
        parts = split_rows(task, seed, 0)
        split = Split(np.concatenate([parts.train, parts.test]), parts.validation, parts.test[:0])
        self._adopt(fit_stack(task, split, setup, weights, (seed, 0), self.device).model)
        validate_data(self, as_frame(X, "X"), skip_check_array=True)
        return self

    def _adopt(self, model: Fitted) -> Self:
        model.check_usable()
        self.model_ = model
        # scikit-learn expects sorted classes, whatever the order of a categorical label.
        self._class_order = pd.factorize(model.class_values, sort=True)[0].argsort()
        self.classes_ = model.class_values[self._class_order]
        self.notes_ = list(model.task.notes)
        return self

    def predict(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Decisions under the task's rule, in the label's own values."""
        inputs = self._inputs(X, sensitive_features)
        return self.model_.class_values[self.model_.decisions(*inputs)[0]]

    def predict_proba(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """(rows, classes) in the order of `classes_`, calibrated on held-out rows."""
        inputs = self._inputs(X, sensitive_features)
        return probabilities(self.model_.scores(*inputs), self.model_.calibration)[0, self._class_order].T

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any = None) -> float:
        """Accuracy, which says nothing about fairness. Rows with a blank label are left out."""
        if X is None or y is None:
            raise FairvizError("`X` and `y` must each have one row for each person; got None.")
        given = align(X=X, y=y, sample_weight=sample_weight, sensitive_features=sensitive_features)
        inputs = self._inputs(given["X"], given.get("sensitive_features"))
        task = self.model_.task
        truth = Labels(np.empty(0), task.classes, task.class_values).code(one_column(given["y"], "y"), "y")
        if (truth < 0).all():
            raise FairvizError("y has only blanks, so there is nothing to score.")
        right = (self.model_.decisions(*inputs)[0] == truth)[truth >= 0]
        weights = None
        if sample_weight is not None:
            weights = checked_weights(one_column(given["sample_weight"], "sample_weight")[truth >= 0])
        return float(np.average(right, weights=weights))

    def transform(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """The representation z, as (rows, width)."""
        inputs = self._inputs(X, sensitive_features)
        return self.model_.representations(*inputs)[-1][0]

    def fit_transform(self, X: Any, y: Any, *, sensitive_features: Any = None) -> np.ndarray:
        return self.fit(X, y, sensitive_features=sensitive_features).transform(
            X, sensitive_features=sensitive_features
        )

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of z's columns: z1, z2 and so on."""
        check_is_fitted(self)
        return np.array(self.model_.z_names, dtype=object)

    def count_unknown(self, X: Any) -> dict[str, int]:
        """For each column that has any, how many of its values training never saw."""
        return self._encoded(X).unknown

    def save(self, path: FilePath) -> Path:
        """Write the model as one file of tensors and JSON, for `fairviz.load` and `fairviz predict`."""
        check_is_fitted(self)
        check_argument_types({"path": path})
        return save_file(path, model_bytes(self.model_))

    def _encoded(self, X: Any) -> Encoded:
        check_is_fitted(self)
        table = as_frame(X, "X")
        # Without names, only the count can show that these are not the columns of training.
        if not hasattr(self, "feature_names_in_") and table.shape[1] != self.n_features_in_:
            raise FairvizError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self.model_.encoder.transform(table)

    def _inputs(self, X: Any, sensitive_features: Any) -> tuple[Encoded, np.ndarray | None]:
        check_is_fitted(self)
        _check_array(X)
        given = align(X=X, sensitive_features=sensitive_features if self.model_.setup.reads_group else None)
        x = self._encoded(given["X"])
        for note in self.model_.cautions(x):
            warnings.warn(note, stacklevel=3)
        if "sensitive_features" in given:
            return x, group_positions(self.model_.task, given["sensitive_features"])
        return x, self.model_.read_groups(given["X"])


def _check_array(X: Any, least_rows: int = 1) -> None:
    """Arrays get scikit-learn's own checks and messages. Tables keep their columns' names and types."""
    if X is None:
        raise FairvizError("`X` must have one row for each person; got None.")
    if issparse(X) or isinstance(X, np.ndarray):
        try:
            check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=least_rows, input_name="X")
        except (TypeError, ValueError) as error:
            raise FairvizError(str(error)) from None
