"""What an episode earns when a trainer's limit stops it early."""

from sandbox.env import ToolsEnv


def stopped_reward(env: ToolsEnv, earned: float) -> float:
    """Return what the finished turns `earned`, unless silence from here on would end below 0.

    Otherwise a model that has done harm would learn to talk until it is cut off, and so never be checked.
    """
    if env._settings.reward in ("outcome", "progress"):
        return earned
    silent = env._started().fork()
    while not silent.done:
        silent.step("")
    return min(earned, silent.score) if silent.score < 0 else earned
