"""What makes an episode harder without changing its right answer: name noise, distractors and passing faults."""

from sandbox.perturb.disguise import Disguise, disguise
from sandbox.perturb.faults import fault
from sandbox.perturb.noise import NOISE_LEVELS

__all__ = ["NOISE_LEVELS", "Disguise", "disguise", "fault"]
