"""Writes the NumPy files that `arrays.rs` reads. Run it in this folder."""

import numpy as np

counted = np.arange(12).reshape(2, 3, 2)
np.save("fortran.npy", np.asfortranarray(counted.astype(">f8")))
np.save("half.npy", counted.astype("f2"))
np.save("objects.npy", np.array([[1], [2, 3]], dtype=object))
np.savez("steps.npz", X=counted, y=counted[:, :, :1] % 4)
pixels = counted.astype("u1")
np.savez_compressed(
    "images.npz", x_train=pixels, y_train=["a", "é"], x_test=pixels[1:], y_test=["é"]
)
valid = {"x_val": counted[:1], "y_val": [6]}
np.savez("sets.npz", X=counted, labels=[4, 5], lengths=[1, 2], x_test=counted, **valid)
rows = np.arange(48, dtype="u1").reshape(8, 3, 2)
np.savez("folds.npz", x_train=rows[:6], y_train=[0, 1] * 3, x_test=rows[6:], y_test=[0, 1])
