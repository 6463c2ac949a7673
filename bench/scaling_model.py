"""Model the Taylor-Green AB3 step on many GPUs, from what `rankd plan` counts. It needs no GPU.

A step takes its copies of a rank's field, then the bytes and messages of the busiest rank.
Nothing overlaps, and the network never congests. The best of slabs and pencils counts.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

CASE = """&domain_settings flow_case_name = 'tgv' L_global = 3*1 dims_global = 3*{size}
BC_x = 2*'periodic' BC_y = 2*'periodic' BC_z = 2*'periodic' /
&solver_params Re = 1 dt = 1 n_iters = 1 n_output = 0 time_intg = 'AB3' /
"""
JOBS = [(1024, 8), (1024, 64), (2048, 8), (2048, 64), (2048, 512), (4096, 64), (4096, 512)]
GPUS_IN_A_NODE = 8


def plans(rankd: str, size: int, ranks: int) -> list[Any]:
    """Return the plans on z-slabs and on the estimated process grid."""
    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder, "tgv.x3d")
        case.write_text(CASE.format(size=size))
        command = [rankd, "plan", str(case), f"--ranks={ranks}", "--json"]
        splits = [f"--process-grid=1,1,{ranks}", "--autotune=estimate"]
        return [json.loads(subprocess.check_output([*command, split])) for split in splits]


def milliseconds(plan: Any, model: argparse.Namespace) -> tuple[float, float]:
    """Return the time of a step's computing and of its exchanges."""
    busiest = plan["most_on_a_rank"]
    link = model.node if len(plan["ranks"]) <= GPUS_IN_A_NODE else model.network
    computing = model.copies * 2 * plan["field_bytes"] / model.memory / 1e6
    return computing, busiest["sent_bytes"] / link / 1e6 + busiest["messages"] * model.latency / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rankd", default="bin/rankd", help="any build: bin/rankd")
    parser.add_argument("--copies", type=float, default=49.6, help="in a step across ranks: 49.6")
    parser.add_argument("--memory", type=float, default=4220, help="GB/s of a copy: 4220")
    parser.add_argument("--node", type=float, default=400, help="GB/s a GPU sends in a node: 400")
    parser.add_argument("--network", type=float, default=45, help="and between nodes: 45")
    parser.add_argument("--latency", type=float, default=5, help="microseconds a message: 5")
    model = parser.parse_args()
    print("| Mesh | GPUs | Process grid | GB held | GB sent | Messages | Step, ms | Computing |")
    print("|---" * 8 + "|")
    for size, ranks in JOBS:
        plan = min(plans(model.rankd, size, ranks), key=lambda p: sum(milliseconds(p, model)))
        computing, exchanging = milliseconds(plan, model)
        busiest, step = plan["most_on_a_rank"], computing + exchanging
        print(
            f"| {size}³ | {ranks} | {', '.join(map(str, plan['process_grid']))} "
            f"| {plan['memory_bytes'] / 1e9:.1f} | {busiest['sent_bytes'] / 1e9:.2f} "
            f"| {busiest['messages']} | {step:.0f} | {computing / step:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
