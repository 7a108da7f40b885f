from concurrent.futures import ThreadPoolExecutor

import scipy.linalg  # noqa: F401 (loads the second BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from edutree.blas import one_blas_thread


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_the_last_of_several_living_threads_lifts_the_limit():

    with threadpool_limits(2), ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        before = blas_threads()
        for pool in (first, second):
            pool.submit(one_blas_thread.__enter__).result()
        first.submit(one_blas_thread.__exit__).result()
        assert blas_threads() <= {1}
        second.submit(one_blas_thread.__exit__).result()
        assert blas_threads() == before
