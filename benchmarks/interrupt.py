"""Prints how long after Ctrl-C each kind of long call raises KeyboardInterrupt."""

import signal
import time

from inputs import uniform

from ckmeans import KMeans, assign, kmeans_plusplus


def delay(call, after):
    signal.setitimer(signal.ITIMER_REAL, after)
    began = time.perf_counter()
    try:
        call()
    except KeyboardInterrupt:
        return time.perf_counter() - began - after
    raise RuntimeError("The call ended before the signal.")


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    tall, wide = uniform(50_000_000, 4), uniform(100_000, 2048)
    calls = {
        "fit, 50M x 4, k = 100": lambda: KMeans(100, init="random").fit(tall),
        "fit, 100k x 2048, k = 20,000": lambda: KMeans(20_000, init="random").fit(wide),
        "k-means++, 50M x 4, k = 100": lambda: kmeans_plusplus(tall, 100),
        "k-means++, 100k x 2048, k = 20,000": lambda: kmeans_plusplus(wide, 20_000),
        "assign, 100k x 2048, k = 20,000": lambda: assign(wide, wide[:20_000]),
    }
    for name, call in calls.items():
        worst = max(delay(call, after) for after in (0.01, 0.1, 0.3, 0.7, 1.5, 3))
        print(f"{name}: at most {worst:.2f} s")
