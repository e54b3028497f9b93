"""The simulated trainer's two Ray actors, named as verl's are."""

from __future__ import annotations

import math
import random
import shlex
import time

import ray

from rltui.demo.workspace import demo_request
from rltui.planning.workbench import Workbench

SECONDS_PER_STEP = 0.25
FIRST_LENGTH = 600


class OutOfMemoryError(RuntimeError):
    pass


class WorkerDict:
    def __init__(self, overrides: list[str]) -> None:
        self.bench = Workbench(demo_request("<simulated>", "python3 -m verl.trainer.main_ppo " + shlex.join(overrides)))
        self.bench.gather()

    def limits(self) -> tuple[int, int]:
        config = self.bench.plan.config
        return config.integer("trainer.total_training_steps", 20), config.integer("data.max_response_length")

    def update_actor(self, length: int) -> float:
        self.bench.choose_lengths(None, f"{length}:{length}")
        return self.backward()

    def backward(self) -> float:
        memory = self.bench.plan.memory
        capacity = memory.capacity_gib or math.inf
        parts = [part for phase in memory.phases if phase.name == "actor-update" for part in phase.parts]
        needed = sum(part.gib for part in parts)
        if needed > capacity:
            asked = max(part.gib for part in parts)
            held = min(needed - asked, capacity - 1)
            raise OutOfMemoryError(
                f"CUDA out of memory. Tried to allocate {asked:.2f} GiB. GPU 0 has a total capacity of "
                f"{capacity:.2f} GiB of which {capacity - held:.2f} GiB is free. (simulated)"
            )
        return needed


class TaskRunner:
    def fit(self, overrides: list[str]) -> None:
        worker = ray.remote(WorkerDict).remote(overrides)
        steps, longest = ray.get(worker.limits.remote())
        print(f"Total training steps: {steps}", flush=True)
        noise = random.Random(0)
        for step in range(1, steps + 1):
            learned = step / steps
            length = min(longest, int(FIRST_LENGTH + longest * 0.85 * learned**2))
            time.sleep(SECONDS_PER_STEP)
            peak = ray.get(worker.update_actor.remote(length))
            metrics = {
                "actor/entropy": 0.9 - 0.5 * learned,
                "actor/grad_norm": 0.3,
                "critic/score/mean": 0.15 + 0.6 * math.sqrt(learned),
                "response_length/mean": length,
                "perf/max_memory_allocated_gb": peak,
                "timing_s/gen": SECONDS_PER_STEP * 0.7,
                "timing_s/update_actor": SECONDS_PER_STEP * 0.3,
                "timing_s/step": SECONDS_PER_STEP,
            }
            logged = (f"{name}:{value * noise.gauss(1, 0.03):.3f}" for name, value in metrics.items())
            print(" - ".join((f"step:{step}", *logged)), flush=True)
