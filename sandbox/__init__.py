"""Train and test tool-calling agents on stateful mock apps."""

from pathlib import Path as _Path

import gymnasium as _gymnasium
import lazy_loader as _lazy_loader

# Python started in a checkout finds this folder first, and apis/, fixtures/ and episodes/ lie beside it there.
_checkout = _Path(__file__).parent.parent
if not (_Path(__file__).parent / "apis").is_dir() and (_checkout / "pyproject.toml").is_file():
    __path__.append(str(_checkout))

# Without wrappers, which would hide `fork` and `verdict`.
_gymnasium.register("sandbox/Tools-v0", "sandbox.env:make", order_enforce=False, disable_env_checker=True)
_gymnasium.register("sandbox/Tools-v1", "sandbox.env:_make_v1", order_enforce=False, disable_env_checker=True)

# Each name is imported on first use, so that a plugin does not load the grader, nor an env the runner.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
__all__.remove("testing")
