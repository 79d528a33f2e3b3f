import atexit
import gc


def spare_collections() -> None:
    """For a process of our own: seldom search the libraries' objects for cycles, and not at exit.

    They never are garbage, and the searches take a fifth of a short command's time.
    """
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 100)
    atexit.register(gc.freeze)
