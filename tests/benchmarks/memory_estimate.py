"""Time one estimate, which the search for a fit calls hundreds of times.

python -m tests.benchmarks.memory_estimate
"""

import time
from dataclasses import replace

from rltui.memory.estimate import estimate
from rltui.workload.roles import Role
from tests.memory.jobs import BATCH, H100, QWEN_7B, grpo

CALLS = 300

if __name__ == "__main__":
    reference = Role("reference", QWEN_7B, "fsdp", 8, weight_dtype="bf16", offload_weights="always", infer=BATCH)
    edits = {
        "micro-batch": [grpo(train=replace(BATCH, sequences=n + 1), others=[reference]) for n in range(CALLS)],
        "engine share": [grpo(engine={"share": 0.3 + n / 1000}, others=[reference]) for n in range(CALLS)],
    }
    for edited, jobs in edits.items():
        start = time.process_time()
        for job in jobs:
            estimate(job, H100)
        print(f"a new {edited}: {(time.process_time() - start) / CALLS * 1000:.2f} ms of CPU")
