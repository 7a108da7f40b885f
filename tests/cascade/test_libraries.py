from threadpoolctl import threadpool_info, threadpool_limits

from edutree.cascade.libraries import single_threaded_libraries


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_fits_keep_the_limit_until_the_last_ends():
    with threadpool_limits(2):
        before = blas_threads()
        first, second = single_threaded_libraries(), single_threaded_libraries()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert blas_threads() <= {1}
        assert blas_threads() == before
