"""What a step costs on two ranks, beside one process and PyTorch's DistributedDataParallel; and
what Dask adds to a fit. It all stays on the loopback interface. Open MPI refuses to run as root.

cargo build --release -p ravine-cli --features mpi
python bench/scaling.py ranks target/release/ravine
python bench/scaling.py dask
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

SECONDS = 0.6
DENSE = "dense(256) relu dense(128) relu"
CONVOLUTIONS = " ".join(f"conv({n}, 3, pad=1) maxpool(2) batchnorm relu" for n in (32, 64))
# Name, data, layers and batch size.
CASES = [
    ("64-32-10", "table", "dense(32) relu", 32),
    ("784-256-128-10", "images", DENSE, 128),
    ("784-256-128-10", "images", DENSE, 1024),
    ("two convolutions with batchnorm", "images", CONVOLUTIONS, 64),
    ("lstm(128), 50 steps", "series", "lstm(128)", 64),
]
MPIRUN = "mpirun -n 2 --host localhost:2 --mca pml ob1 --mca oob_tcp_if_include lo"
WAYS = {
    "1 thread": ("", 1),
    "2 threads": ("", 2),
    "2 ranks, shared memory": (f"{MPIRUN} --mca btl self,vader", 1),
    "2 ranks, TCP": (f"{MPIRUN} --mca btl self,tcp --mca btl_tcp_if_include lo", 1),
}


def write_data(folder, rows=8192):
    rng = np.random.default_rng(0)
    for name, x in [
        ("table", rng.normal(size=(rows, 64)).astype(np.float32)),
        ("images", rng.integers(0, 256, (rows, 28, 28), np.uint8)),
        ("series", rng.normal(size=(rows // 8, 50, 8)).astype(np.float32)),
    ]:
        np.savez(folder / name, x=x, y=rng.integers(0, 10, len(x)))


def ravine_step(command, folder, case, launcher, threads):
    _, data, model, batch = case
    flags = (
        f"train {data}.npz --optimizer adam --batch-size {batch} --threads {threads} --valid 0 "
        f"--epochs 1000000 --max-time {SECONDS} --diagnose none --out model --json"
    )
    words = [*launcher.split(), command, *flags.split(), "--model", model]
    run = json.loads(subprocess.run(words, cwd=folder, capture_output=True, check=True).stdout)
    step, sums = (1e6 * (run[key] or 0) / run["steps"] for key in ("train_seconds", "sum_seconds"))
    return f"{step:,.0f} ({sums:,.0f})" if sums else f"{step:,.0f}"


def torch_rank(rank, store):
    import torch
    import torch.distributed as dist

    torch.set_num_threads(1)
    dist.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
    for batch in (128, 1024):
        pairs = pairwise([784, 256, 128, 10])
        layers = [it for pair in pairs for it in (torch.nn.Linear(*pair), torch.nn.ReLU())]
        model = torch.nn.parallel.DistributedDataParallel(
            torch.nn.Sequential(*layers[:-1]), gradient_as_bucket_view=True, static_graph=True
        )
        adam = torch.optim.Adam(model.parameters(), fused=True)
        x, y = torch.rand(batch // 2, 784), torch.randint(10, (batch // 2,))
        for steps in (10, 100):
            start = time.perf_counter()
            for _ in range(steps):
                adam.zero_grad()
                torch.nn.functional.cross_entropy(model(x), y).backward()
                adam.step()
        if rank == 0:
            print(f"PyTorch, batch {batch}: {1e6 * (time.perf_counter() - start) / steps:,.0f}")
    dist.destroy_process_group()


def ranks(command):
    import torch.multiprocessing

    print("Microseconds a step (of which in sums)")
    print("Network", "Batch", *WAYS, sep=" | ")
    with tempfile.TemporaryDirectory() as name:
        folder, command = Path(name), Path(command).resolve()
        write_data(folder)
        for case in CASES:
            steps = (ravine_step(command, folder, case, *way) for way in WAYS.values())
            print(case[0], case[3], *steps, sep=" | ", flush=True)
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        torch.multiprocessing.spawn(torch_rank, ((folder / "store").as_uri(),), nprocs=2)


def dask():
    import joblib
    from distributed import Client
    from sklearn.model_selection import cross_val_score

    import ravine

    def seconds(rows, backend, threads):
        x = np.random.default_rng(0).normal(size=(rows, 10))
        model = ravine.Classifier(epochs=10, diagnose="none", n_jobs=threads)
        start = time.perf_counter()
        with joblib.parallel_config(backend=backend):
            cross_val_score(model, x, x[:, 0] * x[:, 1] > 0, cv=8, n_jobs=2)
        return time.perf_counter() - start

    ways = [("sequential", 1), ("sequential", 2), ("dask", 1)]
    print("Seconds for 8 folds\nRows | 1 thread | 2 threads | 2 workers")
    with Client(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"):
        seconds(200, "dask", 1)
        for rows in (200, 2000, 20_000):
            print(rows, *(f"{seconds(rows, *way):.2f}" for way in ways), sep=" | ")


if __name__ == "__main__":
    {"ranks": ranks, "dask": dask}[sys.argv[1]](*sys.argv[2:])
