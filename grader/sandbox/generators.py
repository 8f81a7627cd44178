"""The global random generators of Python, NumPy and PyTorch."""

import random
import sys
from typing import Any

import numpy as np


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def generator_states() -> tuple[Any, ...]:
    torch = sys.modules.get("torch")
    numpy_state: Any = np.random.get_state()
    torch_state = torch.get_rng_state().numpy().tobytes() if torch else None
    return random.getstate(), numpy_state[1].tobytes(), numpy_state[2:], torch_state


def set_generator_states(states: Any) -> None:
    python, keys, (position, has_gaussian, gaussian), torch_state = states
    if not 0 <= position <= len(keys) // 4:  # NumPy would read past its keys
        raise ValueError(position)
    random.setstate(python)
    np.random.set_state(
        ("MT19937", np.frombuffer(keys, np.uint32), position, has_gaussian, gaussian)
    )
    if torch_state and (torch := sys.modules.get("torch")):
        torch.set_rng_state(torch.tensor(np.frombuffer(torch_state, np.uint8)))
