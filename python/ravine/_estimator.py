"""What `Classifier` and `Regressor` share."""

import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from inspect import Parameter, Signature, cleandoc
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ravine import _core, _diagnosis, _images, _inputs, _sequences, _settings
from ravine._certificate import Certificate
from ravine._types import Array, Data, Floats

Examples = tuple[_core.Source, _core.Source | None, Floats | None]

_DEFAULTS = dict.fromkeys(_settings.KEYWORDS.values()) | {"verbose": False}
_DOCSTRING = """
    Every setting of `ravine train` is a keyword. What is left at None is chosen from the data.

    Parameters
    ----------
    SETTINGS
    verbose : bool, default=False
        Whether to print the chosen settings and progress to standard error.

    Attributes
    ----------
    settings_ : dict
        The keywords of the run, with those that were chosen for it.
    history_ : dict of lists
        By epoch: "loss", "valid_loss", "valid_metric", "lr" and "gradient_norm".
    best_epoch_ : int or None
        The epoch, counted from 1, whose weights early stopping kept.
    stop_ : str
        Why training ended, such as "epochs", "early-stopping" or "max-time".
    metrics_ : dict
        The scores on the "train", "valid" and "test" rows.
    certificate_ : Certificate
        For an SVM, how near it is to its optimum.
    findings_ : list of Finding
        What is wrong with the run, the likeliest cause first. Each `fix` goes into `set_params`.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if they had any.
    """


class Estimator(BaseEstimator, ABC):
    """A scikit-learn estimator whose parameters are Ravine's settings."""

    _task: ClassVar[str]
    _model: _core.Model
    verbose: bool

    def __init__(self, **settings: Any) -> None:
        for unknown in settings.keys() - _DEFAULTS.keys():
            raise TypeError(
                f"{type(self).__name__}() got an unexpected keyword argument {unknown!r}"
                + _settings.suggestion(unknown)
            )
        self.__dict__.update(_DEFAULTS | settings)

    # scikit-learn, `help` and editors all read the keywords from here.
    __init__.__signature__ = Signature(  # type: ignore[attr-defined]
        [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]
        + [Parameter(name, Parameter.KEYWORD_ONLY, default=to) for name, to in _DEFAULTS.items()]
    )

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "_task" in vars(cls) and cls.__doc__:
            shared = cleandoc(_DOCSTRING).replace("SETTINGS", _settings.describe())
            cls.__doc__ = f"{cleandoc(cls.__doc__)}\n\n{shared}"

    def fit(
        self,
        X: Data,
        y: Data = None,
        sample_weight: Data = None,
        *,
        X_val: Data = None,
        y_val: Data = None,
        resume: bool = False,
    ) -> Self:
        """Train.

        Ctrl-C raises `KeyboardInterrupt` as usual, and leaves the model so far in place.

        Parameters
        ----------
        X : array, data frame, list of arrays or path
            The inputs. Text columns are categories, and missing values are allowed. Sequences are
            (rows, steps, channels) or a list of (steps, channels), and images are (rows, height,
            width, channels) or have their channels first. A file, or a folder of images, is read as
            `ravine train` would.
        y : array, series or data frame, optional
            The targets. Leave them out if the `target` setting names columns of `X`. A target
            for each step is (rows, steps, columns) or a list of arrays, and may be NaN;
            (rows, steps) needs outputs="every".
        sample_weight : array, optional
            How many times each row counts.
        X_val, y_val : optional
            Rows that steer early stopping, in place of a share of `X`.
        resume : bool, default=False
            Whether to go on with this estimator's last run, on the same data, exactly as if it
            had never stopped. `epochs` may be raised.

        Raises
        ------
        DivergedError
            If the loss grew without bound.
        """
        settings = _settings.from_keywords(vars(self))
        if settings.setdefault("task", self._task) != self._task:
            raise ValueError(f"task: a {type(self).__name__} can only {self._task}")
        if type(X).__name__ == "DataLoader":
            raise ValueError("X: give the tensors themselves, since Ravine makes its own batches")
        if y is None and "target" not in settings and not _inputs.is_path(X):
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        if X_val is not None and (y is None) != (y_val is None):
            raise ValueError("with X_val, give y_val exactly when y is given")
        resumed = self._fitted() if resume else None
        as_sequences, outputs = _core.reads_sequences(settings), settings.get("outputs")
        X, X_val = (
            _images.to_fit(rows, resumed.row_shape)
            if resumed
            else _images.to_train(rows, None if as_sequences else settings.get("model"))
            for rows in (X, X_val)
        )
        if _inputs.is_path(X):
            contents, settings = _core.read(X, settings)
            inputs = _inputs.of_file(*contents)
        else:
            inputs = _inputs.read(X, as_sequences=as_sequences and y is not None)
        y = _sequences.flatten_steps(y, inputs.lengths, outputs)
        names, targets = _inputs.targets(y, self._task, settings.get("target", ()))
        has_gaps = _sequences.are_of_steps(targets, inputs.lengths)
        coding = self._learn_coding(
            [*map(_sequences.without_gaps, targets)] if has_gaps else targets
        )
        examples = self._examples(inputs, names, targets, coding, sample_weight)
        valid = None
        if X_val is not None:
            has_steps = inputs.lengths is not None
            held = _inputs.read(X_val, "X_val", as_sequences=has_steps, channels=inputs.names)
            y_val = _sequences.flatten_steps(y_val, held.lengths, outputs)
            valid = self._examples(held, names, _inputs.targets(y_val, self._task)[1], coding)

        show = _print_progress if self.verbose else None
        model, run, interruption = _core.train(settings, examples, valid, resumed, show)
        self._adopt(model, coding)
        self._keep(run["diagnosis"])
        self.stop_: str = run["stop"]
        self.metrics_: dict[str, dict[str, float]] = run["metrics"]
        for stale in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        if inputs.width is not None:
            self.n_features_in_ = inputs.width
        if inputs.names is not None:
            self.feature_names_in_ = np.array(inputs.names, dtype=object)
        if interruption is not None:
            raise interruption
        for note in run["notes"]:
            warnings.warn(note, stacklevel=2)
        return self

    def evaluate(self, X: Data, y: Data = None, sample_weight: Data = None) -> dict[str, float]:
        """Every score that applies, as `ravine evaluate` gives them."""
        return self._fitted().evaluate(self._labelled(X, y, sample_weight))

    def gradient_norms(self, X: Data, y: Data = None) -> dict[str, Floats]:
        """The norm of the gradient of a row's loss at each layer, averaged over the rows.

        Keys are the layers, numbered from the first to the output. A value has a norm for each
        time step, or only one where the layer has no steps.
        """
        layers = self._fitted().gradient_norms(self._labelled(X, y))
        return {
            f"{number} {layer['layer']}": np.array(layer["by_step"] or [layer["norm"]])
            for number, layer in enumerate(layers, 1)
        }

    def stream(self) -> _sequences.Stream:
        """A recurrent model's state at the start of a sequence, to predict step by step."""
        model = self._fitted()
        scores = self._class_scores if model.has_probabilities else None
        return _sequences.Stream(model, self._predictions, scores)

    def report(
        self,
        path: str | PathLike[str] | None = None,
        X: Data = None,
        y: Data = None,
        sample_weight: Data = None,
    ) -> _diagnosis.Report:
        """The run's HTML report, which a notebook shows inline, and which is written to `path`.

        Given the training data again, it runs every probe, as `ravine diagnose` does.
        """
        model, diagnosis, metrics = self._fitted(), self._diagnosis, getattr(self, "metrics_", {})
        if X is not None:
            limits = _settings.from_keywords(vars(self))
            examples = self._labelled(X, y, sample_weight)
            diagnosis, scores, notes = _core.diagnose(model, limits, examples)
            metrics = metrics or scores
            for note in notes:
                warnings.warn(note, stacklevel=2)
        name = type(self).__name__
        page = _diagnosis.report(name, self.settings_, diagnosis, metrics, is_full=X is not None)
        if path is not None:
            page.save(path)
        return page

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model's file, which `ravine.load` and the command both read."""
        self._fitted().save(path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags

    @abstractmethod
    def _learn_coding(self, targets: list[Array]) -> Any:
        """What turns these target columns into cells, and predictions back into values."""

    @abstractmethod
    def _encode(self, targets: list[Array], coding: Any, has_gaps: bool) -> list[_inputs.Cells]:
        """The cells of each target column. With `has_gaps`, NaN is a missing target."""

    @abstractmethod
    def _predictions(self, scores: Floats, positions: Array) -> Array:
        """What `predict` gives for a model's answers."""

    def _class_scores(self, scores: Floats) -> Floats:
        """A model's scores, in the estimator's order of classes."""
        return scores

    def _adopt(self, model: _core.Model, coding: Any) -> None:
        """Become the estimator of a fitted model."""
        self._model, self._coding = model, coding
        self.settings_ = _settings.to_keywords(model.settings)
        diagnosis = _core.outline(model)
        diagnosis["unchecked"].append("all but the run's own findings: a file keeps no more")
        self._keep(diagnosis)
        history = model.history
        epochs = history["epochs"]
        self.history_: dict[str, list[Any]] = {
            name: [epoch[name] for epoch in epochs] for name in (epochs[0] if epochs else ["loss"])
        }
        self.best_epoch_: int | None = history["best_epoch"]
        self.__dict__.pop("certificate_", None)
        if certificate := model.certificate:
            self.certificate_ = Certificate.of(certificate)

    def _keep(self, diagnosis: _diagnosis.Diagnosis) -> None:
        self._diagnosis = diagnosis
        self.findings_ = _diagnosis.findings(diagnosis, _settings.to_keywords)

    def _fitted(self) -> _core.Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def _answer(self, X: Data, read: Callable[[Floats, Array], Array]) -> Any:
        """What `read` makes of each row's scores and its class's position in each target column."""
        model, inputs = self._fitted(), self._read_later(X)
        values = read(*model.predict(inputs.source))
        if inputs.lengths is not None and self._has_step_outputs():
            return _sequences.split_steps(values, inputs.lengths)
        return values

    def _has_step_outputs(self) -> bool:
        return str(self._fitted().settings.get("outputs")).lower() == "every"

    def _labelled(self, X: Data, y: Data, sample_weight: Data = None) -> Examples:
        """Rows and their targets, for the fitted model."""
        target, inputs = self._fitted().target, self._read_later(X)
        names = target.get("names") or [target["name"]]
        y = _sequences.flatten_steps(y, inputs.lengths, self.settings_.get("outputs"))
        targets = _inputs.targets(y, self._task)[1]
        return self._examples(inputs, names, targets, self._coding, sample_weight)

    def _read_later(self, X: Data) -> _inputs.Inputs:
        """Inputs for a fitted model. Named columns match by name, and others by position."""
        model = self._fitted()
        if _inputs.is_path(X):
            return _inputs.of_file(*model.read(X))
        X = _images.to_fit(_inputs.in_form(X, model.reads_sparse), model.row_shape)
        names = getattr(self, "feature_names_in_", None)
        inputs = _inputs.read(X, as_sequences=model.reads_arrays, channels=names)
        by_name = inputs.names is not None and names is not None
        # The model itself says what is wrong with the shape of an image or a sequence.
        is_free = by_name or model.reads_arrays or len(getattr(X, "shape", ())) == 4
        if not is_free and inputs.width != getattr(self, "n_features_in_", inputs.width):
            raise ValueError(
                f"X has {inputs.width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return inputs

    def _examples(
        self,
        inputs: _inputs.Inputs,
        names: list[str],
        targets: list[Array],
        coding: Any,
        sample_weight: Data = None,
    ) -> Examples:
        labels, weights = inputs.labels, None
        if targets:
            if len(targets) != len(names):
                raise ValueError(f"y has {len(targets)} columns, but the targets are {names}")
            cells = self._encode(targets, coding, _sequences.are_of_steps(targets, inputs.lengths))
            labels = _core.Source.table("y", list(zip(names, cells, strict=True)), True)
        if sample_weight is not None:
            weights = np.asarray(sample_weight, dtype=np.float64)
            if weights.ndim != 1:
                raise ValueError(f"sample_weight must be a vector; its shape is {weights.shape}")
            if not weights.any():
                raise ValueError("sample_weight must hold at least one weight that is not zero")
        return inputs.source, labels, weights


def _print_progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
