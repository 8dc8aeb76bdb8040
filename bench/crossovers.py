"""The choices of host/solver/gpu_tuning.hpp, each timed against its alternatives."""

from collections.abc import Iterator
from dataclasses import replace

from cases import co2, fit, grid, ours_on_gpu, uneven
from measure import Bench
from programs import Case, usable_cores
from targets import Target
from workload import Workload

NEVER = 10**9


def make_regret_target(name: str, quantity: str, chosen: Case, others: list[Case]) -> Target[Bench]:
    def compute_regret(bench: Bench) -> float:
        return bench.per_item(chosen) / min(map(bench.per_item, others))

    workload = chosen.workload
    size = f"{workload.shape} x, N = {workload.points:,}, batch {chosen.batches[0]:,}"
    return Target(name, f"{quantity}, {size}", compute_regret, at_most=1.2)


def _make_batch_case(workload: Workload, item_count: int, solver: str = "") -> Case:
    return replace(ours_on_gpu(workload, solver), batches=(item_count,), seconds=0.05)


#: A setting, the case that it decides, and the other values to try.
SETTINGS: list[tuple[str, Case, tuple[int, ...]]] = [
    ("steps_per_compaction", fit(uneven(128), 128, "cuda"), (3,)),
    ("most_register_points", _make_batch_case(uneven(160), 4096), (0,)),
    ("least_cusolver_batch", _make_batch_case(uneven(512), 16), (0,)),
    ("least_cusolver_batch", _make_batch_case(uneven(512), 1024), (NEVER,)),
    ("points_to_factor_singly", _make_batch_case(uneven(2048), 1), (NEVER, 1)),
    ("most_narrow_points", _make_batch_case(uneven(512), 1024), (0,)),
    ("most_narrow_points", _make_batch_case(uneven(2048), 64), (NEVER,)),
    ("lookup_cost", _make_batch_case(grid(512, 1), 1024, "dense"), (NEVER,)),
    ("max_fused_point_count", fit(co2(), 128, "cuda"), (0,)),
    ("max_fused_batch_size", _make_batch_case(grid(317, gaps=5), 512), (0,)),
    ("max_fused_batch_size", _make_batch_case(grid(317, gaps=5), 16384), (NEVER,)),
    ("most_resident_points", _make_batch_case(grid(700), 16), (0,)),
    ("most_resident_points", _make_batch_case(grid(1024), 16384), (0,)),
    ("longest_leaf", _make_batch_case(grid(4096), 4096), (256, 1024)),
    ("least_fft_elements", fit(grid(2048), 64, "cuda"), (1 << 30,)),
    ("streaming_leaves", _make_batch_case(uneven(10_000), 64, "streaming"), (1, 3)),
]


def _make_setting_targets() -> Iterator[Target[Bench]]:
    for name, case, values in SETTINGS:
        yield make_regret_target(
            f"gpu-tuning-{name}-{case.workload.points}x{case.batches[0]}",
            f"Time over that with the best of {', '.join(map(str, values))}",
            case,
            [replace(case, tuning=f"{name}={value}") for value in values],
        )


def _make_solver_targets() -> Iterator[Target[Bench]]:
    for workload, item_count, solvers in (
        (grid(32), 4096, ("dense", "toeplitz")),
        (grid(400, gaps=100), 1024, ("dense", "toeplitz")),
        (uneven(1024), 64, ("dense", "streaming")),
        (uneven(4096), 16, ("dense", "streaming")),
    ):
        yield make_regret_target(
            f"gpu-auto-solver-{workload.points}",
            "Time of `--solver auto` over that of the best",
            _make_batch_case(workload, item_count, "auto"),
            [_make_batch_case(workload, item_count, solver) for solver in solvers],
        )


def _make_device_targets() -> Iterator[Target[Bench]]:
    for workload, restarts in ((co2(), 64), (co2(), 4096), (uneven(512), 16), (uneven(512), 128)):
        on_gpu = replace(fit(workload, restarts, "cuda", len(usable_cores())), task="cold_fit")
        yield make_regret_target(
            f"gpu-auto-device-{workload.points}x{restarts}",
            "Time of a fit with `--device auto` over that of the best, start-up included",
            replace(on_gpu, device="auto"),
            [on_gpu, replace(on_gpu, device="cpu")],
        )


CROSSOVER_TARGETS = [*_make_setting_targets(), *_make_solver_targets(), *_make_device_targets()]
