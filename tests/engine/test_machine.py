import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numba
import pytest

from deapx.engine.kernels.compiler import cache_name
from deapx.engine.threads import thread_count, using_threads


def test_runs_in_several_threads_each_keep_their_own_number_of_threads():
    together, before = Barrier(2), thread_count()

    def seen(count):
        with using_threads(count), using_threads(None):
            together.wait()
            result = thread_count()
            together.wait()
        return result

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(seen, [5, 7])) == [5, 7]
    assert thread_count() == before


@pytest.mark.parametrize("variable, value", [("NUMBA_CPU_NAME", "generic"), ("NUMBA_CPU_FEATURES", "")])
def test_another_processor_gets_another_cache_folder(variable, value):
    script = "from deapx.engine.kernels.compiler import cache_name; print(cache_name())"
    name = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {variable: value}, text=True)
    assert name.strip() != cache_name() and name.startswith(f"kernels-{value}")


def test_so_do_other_versions_and_settings(monkeypatch):
    names = {cache_name()}
    for owner, name, value in (numba, "__version__", "0.1"), (numba.config, "BOUNDSCHECK", 2):
        monkeypatch.setattr(owner, name, value)
        names.add(cache_name())
    assert len(names) == 3


def test_looking_for_a_name_among_the_kernels_is_harmless():
    from deapx.engine import kernels

    assert not hasattr(kernels, "erf") and hasattr(kernels, "shape")
