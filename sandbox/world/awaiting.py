"""Running an `async` tool to its end, from a call that is not `async`."""

import time
from collections.abc import Awaitable
from typing import Any

# In a tuple, where freezegun does not look: at a frozen time `asyncio.sleep` would never end.
_REAL_CLOCK = (time.monotonic,)


def awaited(awaitable: Awaitable[Any]) -> Any:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    class Loop(asyncio.SelectorEventLoop):
        def time(self) -> float:
            return _REAL_CLOCK[0]()

    async def wait() -> Any:
        return await awaitable

    def run() -> Any:
        with asyncio.Runner(loop_factory=Loop) as runner:
            return runner.run(wait())

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as pool:  # a thread runs one loop at a time
            return pool.submit(run).result()
    return run()
