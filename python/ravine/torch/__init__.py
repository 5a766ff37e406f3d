"""Ravine's curvature, solvers and diagnosis, for your own PyTorch module."""

from ravine.torch._diagnose import Diagnosis, diagnose
from ravine.torch._objective import Objective

__all__ = ["Diagnosis", "Objective", "diagnose"]
