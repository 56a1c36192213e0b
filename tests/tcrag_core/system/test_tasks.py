import asyncio

import pytest

from tcrag_core.system.tasks import together


async def never_ending(ended, cleaning_steps):
    try:
        await asyncio.Event().wait()
    finally:
        for _ in range(cleaning_steps):
            await asyncio.sleep(0)
        ended.append(cleaning_steps)


def test_results_keep_their_order_whichever_ends_first():
    async def both():
        has_ended = asyncio.Event()

        async def slow():
            await has_ended.wait()
            return "slow"

        async def quick():
            has_ended.set()
            return "quick"

        return await together(slow(), quick())

    assert asyncio.run(both()) == ("slow", "quick")


def test_a_failure_is_raised_as_it_is_after_the_rest_have_ended():
    async def fail():
        raise TimeoutError("too late")

    async def ended_at_the_failure():
        ended = []
        with pytest.raises(TimeoutError, match="too late"):
            await together(never_ending(ended, 10), fail())
        return list(ended)

    assert asyncio.run(ended_at_the_failure()) == [10]


def test_cancelling_waits_until_every_branch_has_cleaned_up():
    async def ended_at_the_cancellation():
        ended = []
        task = asyncio.create_task(together(never_ending(ended, 0), never_ending(ended, 20)))
        while len(asyncio.all_tasks()) < 4:
            await asyncio.sleep(0)
        await asyncio.sleep(0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return list(ended)

    assert asyncio.run(ended_at_the_cancellation()) == [0, 20]
