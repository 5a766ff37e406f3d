"""scikit-learn's estimators, with its signatures and answers, on Ravine's engine.

Each class inherits the constructor and documentation of its namesake, and replaces the fitting
and predicting. Change the import and nothing else.
"""

from ravine.sklearn._mlp import MLPClassifier, MLPRegressor

__all__ = ["MLPClassifier", "MLPRegressor"]
