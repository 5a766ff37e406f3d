"""`ravine.Classifier`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from ravine import _core
from ravine._estimator import Estimator
from ravine._inputs import Cells
from ravine._types import Array, Data, Floats


@dataclass
class Classes:
    """The sorted values of one target column, and the text that stands for each in a file."""

    values: Array
    names: list[str]

    @classmethod
    def of(cls, column: Array) -> Self:
        if column.dtype == object and (cells := set(map(type, column))) != {str}:
            if str in cells or type(None) in cells:
                raise ValueError("y has missing values, or mixes text with other types")
            column = np.array(column.tolist())
        check_classification_targets(column)
        values = np.unique(column)
        if len(values) < 2:
            raise ValueError(f"y has {len(values)} class; a classifier needs more than one class")
        names = [str(value) for value in values]
        # A file's reader takes "NA" for missing and "Yes" for "yes", but here they are labels.
        if set(_core.class_names(names)) != set(names):
            names = [f"{name} #{number}".strip() for number, name in enumerate(names, 1)]
        return cls(values, names)

    @classmethod
    def named(cls, names: list[str]) -> Self:
        """The classes of a model file, as the type that their names spell."""
        values: Array = np.array(names)
        if {name.lower() for name in names} == {"false", "true"}:
            values = np.strings.lower(values) == "true"
        else:
            for dtype in (np.int64, np.float64):
                try:
                    values = values.astype(dtype)
                    break
                except (ValueError, OverflowError):
                    continue
        order = np.argsort(values)
        return cls(values[order], [names[at] for at in order])

    def cells(self, column: Array) -> list[str | None]:
        name_of = dict(zip(self.values.tolist(), self.names, strict=True))
        return [name_of.get(value) or str(value) for value in column.tolist()]


class Classifier(ClassifierMixin, Estimator):
    """Predicts classes, or several labels that each apply or not.

    >>> X = np.arange(200.0)[:, None]
    >>> model = Classifier(random_state=0).fit(X, np.where(X[:, 0] % 100 < 50, "early", "late"))
    >>> model.predict([[20.0], [180.0]]).tolist()
    ['early', 'late']

    `classes_` holds the sorted classes, with the type that they had in `y`.
    """

    _task = "classify"
    _coding: list[Classes]

    def predict(self, X: Data) -> Array:
        """The class of each row, or a column of answers for each label."""
        answers: Array = self._answer(X, self._predictions)
        return answers

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """The accuracy, over the steps if each has a class."""
        if self._has_step_outputs():
            return self.evaluate(X, y, sample_weight)["accuracy"]
        return float(super().score(X, y, sample_weight))

    def _predictions(self, scores: Floats, positions: Array) -> Array:
        columns = [values[at] for values, at in zip(self._values, positions.T, strict=True)]
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    def _has_probabilities(self) -> bool:
        if self.__sklearn_is_fitted__():
            return self._model.has_probabilities
        model, loss = (str(vars(self)[name]).lower().replace(" ", "") for name in ("model", "loss"))
        return "probability=true" in model if "svm" in model else not loss.startswith("hinge")

    @available_if(_has_probabilities)
    def predict_proba(self, X: Data) -> Floats:
        """The probability of each class in `classes_`, or that each label applies."""
        answers: Floats = self._answer(X, lambda scores, _: self._class_scores(scores))
        return answers

    @available_if(lambda self: not self._has_probabilities())
    def decision_function(self, X: Data) -> Floats:
        """A score for each class. With two classes it is flat, and positive for the second."""
        answers: Floats = self._answer(X, self._margins)
        return answers

    def _margins(self, scores: Floats, _: Array) -> Floats:
        scores = self._class_scores(scores)
        is_binary = len(self._coding) == 1 and len(self.classes_) == 2
        return scores[:, 1] - scores[:, 0] if is_binary else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _class_scores(self, scores: Floats) -> Floats:
        return scores[:, self._order] if len(self._coding) == 1 else scores

    def _learn_coding(self, targets: list[Array]) -> list[Classes]:
        return [Classes.of(column) for column in targets]

    def _encode(self, targets: list[Array], coding: list[Classes], has_gaps: bool) -> list[Cells]:
        return [classes.cells(column) for classes, column in zip(coding, targets, strict=True)]

    def _adopt(self, model: _core.Model, coding: list[Classes] | None) -> None:
        target = model.target
        stored = [target["classes"]] if target["kind"] == "classes" else target["classes"]
        coding = coding or [Classes.named(names) for names in stored]
        super()._adopt(model, coding)
        # The file sorts its classes as people do, and NumPy by code point.
        orders = [
            np.argsort(names)[np.argsort(np.argsort(classes.names))]
            for classes, names in zip(coding, stored, strict=True)
        ]
        self._order = orders[0]
        self._values = [
            classes.values[np.argsort(order)] for classes, order in zip(coding, orders, strict=True)
        ]
        self.classes_: Array = coding[0].values if len(coding) == 1 else np.arange(len(coding))
