"""Lower the drag of a turbulent channel at Re_tau = 180 by opposition control.

Each wall blows and sucks against the wall-normal velocity a little way from it. One ensemble
holds several independent flows for each height of the sensors, and as many without control. The
scatter among them gives the error of the result. It is meant for a GPU, and needs `rankd[gym]`.
"""

import argparse
import dataclasses
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from tqdm import tqdm

import rankd
import rankd.gym

RE_TAU = 180
CONTROL_STARTS = 100  # times are in units of half the height over 1.5 times the bulk velocity
AVERAGE_STARTS = 200
SAMPLE_TIME = 2

OPPOSITION = rankd.Recipe(
    name="opposition",
    parameters={"gain": 0, "plane": 1},
    fields={name: rankd.RecipeField(axes=("x", "z")) for name in ("lower", "upper")},
    before_step=[
        rankd.Action(
            set={
                "lower": "-gain*mean((j == plane)*v, 'y')/mean(j == plane)",
                "upper": "-gain*mean((j == ny - 1 - plane)*v, 'y')/mean(j == plane)",
            }
        )
    ],
    faces=[
        rankd.Face(axis="y", velocity={"v": "lower"}, balanced=True),
        rankd.Face(axis="y", high=True, velocity={"v": "upper"}, balanced=True),
    ],
)

Array = NDArray[Any]


def simulate(
    cluster: rankd.Cluster, shape: Sequence[int], heights: Sequence[float], flows: int, end: float
) -> tuple[Array, Array, Array]:
    """Return the sensors' heights, the times, and the drag as [time, 0 or height, flow]."""
    task = rankd.gym.channel(length=2 * math.pi, width=math.pi, shape=shape)
    assert isinstance(task.case, rankd.Case)
    case = dataclasses.replace(task.case, recipes=[*task.case.recipes, OPPOSITION], output_every=0)
    ensemble = cluster.ensemble([case] * flows * (1 + len(heights)), dtype="float32")
    w = ensemble.fields["w"]
    w[...] = w[...] * np.random.default_rng(0).uniform(0, 2, w.shape)  # so that the flows differ

    y_plus = RE_TAU * ensemble.grid.coords["y"]
    planes = [np.argmin(abs(y_plus - height)) for height in heights]
    control = {
        "gain": np.repeat([0] + [1] * len(heights), flows),
        "plane": np.repeat([1, *planes], flows),
    }
    times = np.arange(SAMPLE_TIME, end + SAMPLE_TIME / 2, SAMPLE_TIME)
    drag = []
    for time in tqdm(times, unit="sample"):
        parameters = control if time > CONTROL_STARTS else {}
        seen = ensemble.advance(round(SAMPLE_TIME / case.dt), parameters, task.info)
        drag.append((seen["drag"] + seen["upper_drag"]) / 2)
    if ensemble.failed:
        raise SystemExit(ensemble.members[ensemble.failed[0]].failure)
    return y_plus[planes], times, np.reshape(drag, (len(times), -1, flows))


def reductions(times: Array, drag: Array) -> tuple[Array, Array]:
    """Return the share of the drag that each height removes, and its standard error."""
    each = drag[times > AVERAGE_STARTS].mean(axis=0)
    mean = each.mean(axis=1)
    pooled = math.sqrt(np.var(each / mean[:, None], axis=1, ddof=1).mean())
    ratio = mean[1:] / mean[0]
    return 1 - ratio, ratio * pooled * math.sqrt(2 / each.shape[1])


def plot(heights: Array, times: Array, drag: Array, path: Path) -> None:
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    axes = figure.subplots()
    labels = ["no control"] + [
        f"sensors at y⁺ = {height:.1f}: {100 * share:.1f} ± {100 * error:.1f}% less"
        for height, share, error in zip(heights, *reductions(times, drag), strict=True)
    ]
    relative = drag / drag[times > AVERAGE_STARTS, 0].mean()
    for group, label in enumerate(labels):
        axes.plot(times, relative[:, group], f"C{group}", lw=0.5, alpha=0.35)
        axes.plot(times, relative[:, group].mean(axis=1), f"C{group}", label=label)
    axes.axhspan(0.75, 0.8, color="0.88", zorder=0, label="20 to 25% less")
    axes.axvline(CONTROL_STARTS, color="k", lw=0.8, ls=":")
    axes.set(xlabel="time", ylabel="drag over its mean without control")
    axes.set(xlim=(0, times[-1]), ylim=(0.6, 1.3))
    axes.legend(ncols=2, frameon=False, loc="upper right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", type=int, nargs=3, default=(128, 129, 128), help="of the mesh")
    parser.add_argument("--heights", type=float, nargs="+", default=(10, 12, 15), help="as y+")
    parser.add_argument("--flows", type=int, default=3, help="for each height: 3")
    parser.add_argument("--end", type=float, default=700, help="the last time: 700")
    parser.add_argument("--plot", type=Path, default="opposition-control.png")
    options = parser.parse_args()
    if options.flows < 2 or options.end < AVERAGE_STARTS + SAMPLE_TIME:
        parser.error(f"an error bar needs 2 flows or more, and an end after {AVERAGE_STARTS}")

    with (
        tempfile.TemporaryDirectory() as folder,
        rankd.launch(data_dir=folder, checkpoint=False) as cluster,
    ):
        heights, times, drag = simulate(
            cluster, options.shape, options.heights, options.flows, options.end
        )
    uncontrolled = drag[times > AVERAGE_STARTS, 0].mean()
    print(f"without control, Re_tau = {RE_TAU * math.sqrt(uncontrolled):.1f}")
    for height, share, error in zip(heights, *reductions(times, drag), strict=True):
        print(f"sensors at y+ = {height:.1f}: {100 * share:.1f} +- {100 * error:.1f}% less drag")
    plot(heights, times, drag, options.plot)


if __name__ == "__main__":
    main()
