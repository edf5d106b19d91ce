import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.calibration import calibration_curve
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fairviz
from fairviz.data.catalog import load_task
from fairviz.methods import DEFAULT_METHOD
from tests.methods.support import planted_task

TASK = planted_task(rows=1500)


def fit(y=TASK.y, X=TASK.features, **options):
    model = fairviz.FairClassifier(
        **{"method": "fsns", "random_state": 0, "settings": {"effort": 1}} | options
    )
    return model.fit(X, y, sensitive_features=TASK.a)


@pytest.fixture(scope="module")
def usual():
    return fit()


@pytest.mark.parametrize("values", [(1, 2), (-1, 1), ("no", "yes"), (False, True)])
def test_predictions_come_back_in_the_labels_own_values(values, usual):
    model = fit(pd.Series(TASK.y).map(dict(enumerate(values))))
    assert model.classes_.tolist() == list(values)
    assert model.predict(TASK.features).tolist() == [values[code] for code in usual.predict(TASK.features)]


def test_columns_are_matched_by_name_and_the_seed_decides(usual):
    model = usual
    z = model.transform(TASK.features)
    assert z.shape == (1500, 4)
    np.testing.assert_array_equal(model.transform(TASK.features.iloc[:, ::-1]), z)
    np.testing.assert_array_equal(fit().transform(TASK.features), z)
    assert not np.allclose(fit(random_state=1).transform(TASK.features), z)
    with pytest.raises(fairviz.FairvizError, match="proxy"):
        model.predict(TASK.features.drop(columns="proxy"))


def test_probabilities_are_calibrated_on_real_data_and_agree_with_the_decisions():
    adult = load_task("adult")
    seen, unseen = slice(0, 30_000), slice(30_000, None)
    model = fairviz.FairClassifier("fsns", 1.0, settings={"effort": 2}, random_state=0)
    model.fit(adult.features[seen], adult.y[seen], sensitive_features=adult.a[seen])
    probabilities = model.predict_proba(adult.features[unseen])
    observed, stated = calibration_curve(adult.y[unseen], probabilities[:, 1], n_bins=10, strategy="quantile")
    assert np.abs(observed - stated).mean() < 0.025
    np.testing.assert_array_equal(probabilities.argmax(axis=1), model.predict(adult.features[unseen]))


def test_a_rare_label_gets_a_model_that_finds_positives():
    rng = np.random.default_rng(0)
    y = TASK.features.skill.to_numpy() + 1.5 * rng.normal(size=1500) > 2.6
    found = fit(y, settings={}).predict(TASK.features)
    assert y.mean() < 0.1
    assert found[y].mean() > 0.5


def test_misuse_gets_a_clear_error():
    with pytest.raises(NotFittedError):
        fairviz.FairClassifier().predict(TASK.features)
    with pytest.raises(fairviz.FairvizError, match="sensitive_features"):
        fairviz.FairClassifier().fit(TASK.features, TASK.y)
    with pytest.raises(fairviz.FairvizError, match="between 0 and"):
        fit(fairness_weight=-1)


class WithGroups(fairviz.FairClassifier):
    """scikit-learn's checks know of no groups, so this supplies some."""

    def fit(self, X, y, *, sensitive_features=None):
        rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X))
        return super().fit(X, y, sensitive_features=np.arange(rows) % 2)


@pytest.mark.filterwarnings("ignore:New to the model")
@parametrize_with_checks(
    [WithGroups(fairness_weight=0.0, settings={"epochs": 25, "matching_steps": 1}, keep=True)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_default_method_is_the_projects():
    assert fairviz.FairClassifier().method == DEFAULT_METHOD


@pytest.mark.parametrize("method", ["fsns", "fairdisco"])
def test_a_search_over_a_pipeline_routes_the_groups(method):
    def parity(y, predicted, *, sensitive_features):
        return fairviz.audit(y, predicted, sensitive_features=sensitive_features).demographic_parity

    with config_context(enable_metadata_routing=True):
        model = fairviz.FairClassifier(method, settings={"effort": 2}, random_state=0)
        pipeline = Pipeline([("scale", StandardScaler().set_output(transform="pandas")), ("fair", model)])
        X = TASK.features[["skill", "proxy"]]
        # A scorer calls predict with no metadata, so a model that reads the group is scored by `score`.
        scorer = make_scorer(parity, greater_is_better=False).set_score_request(sensitive_features=True)
        scoring = scorer if method == "fsns" else None
        search = GridSearchCV(
            pipeline, {"fair__fairness_weight": [0, 8]}, scoring=scoring, cv=2, error_score="raise"
        )
        search.fit(X, TASK.y, sensitive_features=TASK.a)
        assert search.best_params_ == {"fair__fairness_weight": 8 if method == "fsns" else 0}
        assert len(search.best_estimator_.predict(X, sensitive_features=TASK.a)) == len(X)


def test_the_representation_feeds_a_later_step():
    with config_context(enable_metadata_routing=True):
        fair = fairviz.FairClassifier("fsns", 0, settings={"effort": 2}, random_state=0)
        pipeline = make_pipeline(fair.set_output(transform="pandas"), LogisticRegression())
        pipeline.fit(TASK.features, TASK.y, sensitive_features=TASK.a)
        assert pipeline[-1].feature_names_in_.tolist() == ["z1", "z2", "z3", "z4"]
        assert pipeline.score(TASK.features, TASK.y) > 0.75


def test_an_id_is_left_out_visibly_and_can_be_kept():
    X = TASK.features.assign(id=range(1500))
    with pytest.warns(UserWarning, match='"id" is left out'):
        assert len(fit(X=X).predict(TASK.features)) == 1500
    with pytest.raises(fairviz.FairvizError, match='lacks "id"'):
        fit(X=X, keep=["id"]).predict(TASK.features)


def test_the_score_matches_rows_by_index_and_leaves_out_blank_labels(usual):
    model, y = usual, pd.Series(TASK.y)
    right = model.predict(TASK.features) == TASK.y
    assert model.score(TASK.features[::-1], y.sample(frac=1, random_state=0)) == right.mean()
    assert model.score(TASK.features, y.mask(y.index < 500)) == right[500:].mean()
