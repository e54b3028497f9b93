"""Seeded configs for comparing rltui with TRL's own validation."""

import random

COUNT = 240


def configs(algorithm):
    """Each is the number of processes and the settings. A release is given only the keys that it uses."""
    pick = random.Random(algorithm).choice
    for _ in range(COUNT):
        yield (
            pick([1, 2, 3, 4, 6, 7, 8, 16]),
            {
                "per_device_train_batch_size": pick([1, 2, 3, 4, 6, 8, 16]),
                "gradient_accumulation_steps": pick([1, 2, 3, 4, 8]),
                "num_generations": pick([1, 2, 2, 3, 4, 4, 6, 7, 8, 8, 16]),
                "generation_batch_size": pick([None, None, None, 16, 48, 96, 256]),
                "steps_per_generation": pick([None, None, None, None, 2, 3, 8]),
                "eval_strategy": pick(["no", "no", "steps"]),
                "per_device_eval_batch_size": pick([1, 4, 6, 8]),
                "num_generations_eval": pick([None, None, 1, 3, 4]),
                "num_mini_batches": pick([1, 1, 2, 3, 4]),
                "rloo_k": pick([2, 2, 3, 4]),
                "whiten_rewards": pick([False, False, True]),
            },
        )


def settings_for(fields, settings):
    """RLOO kept its old keys as aliases for a while; they are left out there."""
    old = ("num_mini_batches", "rloo_k") if "num_generations" in fields else ()
    return {key: value for key, value in settings.items() if key in fields and key not in old}
