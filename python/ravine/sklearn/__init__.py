"""scikit-learn's estimators, with its signatures and answers, on Ravine's engine.

Each class inherits the constructor and documentation of its namesake, and replaces the fitting
and predicting. Change the import and nothing else.
"""

from ravine.sklearn._linear_svm import LinearSVC, LinearSVR
from ravine.sklearn._mlp import MLPClassifier, MLPRegressor
from ravine.sklearn._svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

__all__ = [
    "SVC",
    "SVR",
    "LinearSVC",
    "LinearSVR",
    "MLPClassifier",
    "MLPRegressor",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
]
