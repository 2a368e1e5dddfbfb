import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from checker.certificate.limits import limit_cpu_time
from checker.kernel.errors import SizeLimitError
from tests.support.worker_patches import loop_forever


@pytest.fixture(params=["main_thread", "other_thread"])
def call_in_thread(request):
    """Returns a function that calls its argument in the main thread, or in another one."""
    if request.param == "main_thread":
        yield lambda function: function()
    else:
        with ThreadPoolExecutor(1) as pool:
            yield lambda function: pool.submit(function).result()


def test_limit_interrupts_infinite_loop(call_in_thread):
    with pytest.raises(SizeLimitError, match="0.02 s of CPU time"):
        call_in_thread(limit_cpu_time(0.02)(loop_forever))


def test_limit_ignores_cpu_time_of_other_threads(call_in_thread):
    def consume_cpu():
        while time.thread_time() < 0.3:
            sum(range(10_000))

    @limit_cpu_time(0.1)
    def wait_for_consumer():
        consumer = threading.Thread(target=consume_cpu)
        consumer.start()
        consumer.join()
        return "finished"

    assert call_in_thread(wait_for_consumer) == "finished"


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_limit_restores_signal_state():
    handler = signal.getsignal(signal.SIGVTALRM)
    with limit_cpu_time(1):
        assert signal.getsignal(signal.SIGVTALRM) != handler
    assert signal.getsignal(signal.SIGVTALRM) == handler and signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)
