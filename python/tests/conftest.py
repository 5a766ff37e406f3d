from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def penguins_file():
    return ROOT / "crates/ravine-cli/data/penguins.csv"


@pytest.fixture
def penguins(penguins_file):
    frame = pd.read_csv(penguins_file)
    return frame.drop(columns="species"), frame["species"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)
