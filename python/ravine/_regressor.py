"""`ravine.Regressor`."""

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_array

from ravine._arrays import lent
from ravine._estimator import Estimator
from ravine._inputs import Cells
from ravine._types import Array, Data, Floats


class Regressor(RegressorMixin, Estimator):
    """Predicts one or several numbers.

    >>> X = np.linspace(-3, 3, 200)[:, None]
    >>> model = Regressor(loss="huber(1)", random_state=0).fit(X, X[:, 0] ** 2)
    >>> model.predict([[-1.0], [2.0]]).round().tolist()
    [1.0, 4.0]
    """

    _task = "regress"

    def predict(self, X: Data) -> Floats:
        """A number for each row, or a column of them for each of several targets."""
        answers: Floats = self._answer(X, self._predictions)
        return answers

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """The share of variance that is explained, over the steps if each has a target."""
        if self._has_step_outputs():
            return self.evaluate(X, y, sample_weight)["r2"]
        return float(super().score(X, y, sample_weight))

    def _predictions(self, scores: Floats, positions: Array) -> Array:
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _learn_coding(self, targets: list[Array]) -> None:
        return None

    def _encode(self, targets: list[Array], coding: None, has_gaps: bool) -> list[Cells]:
        finite = "allow-nan" if has_gaps else True
        options = {"ensure_2d": False, "ensure_all_finite": finite, "input_name": "y"}
        return [lent(check_array(y, dtype=np.float64, **options)) for y in targets]
