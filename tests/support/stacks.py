"""Running code on a stack as small as those of some platforms' threads."""

import threading
from concurrent.futures import ThreadPoolExecutor


def on_small_stack(function, *arguments):
    usual = threading.stack_size(512 * 1024)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(function, *arguments).result()
    finally:
        threading.stack_size(usual)
