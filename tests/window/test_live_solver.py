import threading
import weakref

import pytest

from minsum_app.solving.live import LiveSolver


@pytest.fixture
def live(qtbot):
    solver = LiveSolver()
    yield solver
    solver.close()


def test_work_runs_off_the_interface_thread_and_is_shown_on_it(live):
    seen = []
    live.submit(
        lambda _: [threading.current_thread()], lambda worker: seen.extend([worker, threading.current_thread()])
    )
    live.wait_until_idle()
    assert seen[0] is not seen[1] is threading.main_thread()


def test_a_result_already_on_its_way_is_dropped_for_a_newer_request(live):
    shown, produced = [], threading.Event()

    def old(_):
        yield "old"
        produced.set()

    live.submit(old, shown.append)
    produced.wait()
    live.submit(lambda _: ["new"], shown.append)
    live.wait_until_idle()
    assert shown == ["new"]


def test_streamed_edits_wait_for_the_answer_and_only_the_newest_is_made(live):
    events, go = [], threading.Event()
    live.submit(lambda _: [go.wait() and "answer"], events.append, holds_edits=True)
    live.pace(lambda: events.append("first edit"))
    live.pace(lambda: events.append("second edit"))
    assert not events
    go.set()
    live.wait_until_idle()
    assert sorted(events) == ["answer", "second edit"]


def test_an_error_is_reported_and_the_solver_goes_on(qtbot, live):
    with qtbot.waitSignal(live.failed) as failure:
        live.submit(lambda _: [1 / 0], print)
    assert isinstance(failure.args[0], ZeroDivisionError)
    with qtbot.waitSignal(live.finished):
        live.submit(lambda _: [], print)


def test_garbage_is_collected_on_the_interface_thread_whoever_makes_it(qtbot, shell):
    collected_on, results = [], []

    def litter(_):
        cycle = type("Cycle", (), {})  # A class refers to itself.
        weakref.finalize(cycle, lambda: collected_on.append(threading.current_thread()))
        del cycle
        yield [[] for _ in range(20_000)]  # Enough to make a collection due.

    shell.loader.submit(litter, results.append)
    qtbot.waitUntil(lambda: bool(collected_on))
    assert collected_on == [threading.main_thread()]
