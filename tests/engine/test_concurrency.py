import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info

import logitkit as lk
import oracle


def coefficients(_=None):
    return lk.LogisticRegression().fit(*oracle.simulate(40_000, 30)).coef_


def test_fits_from_many_threads_give_the_same_bits_and_leave_blas_as_it_was():
    alone = coefficients()
    before = [library["num_threads"] for library in threadpool_info()]
    with ThreadPoolExecutor(4) as pool:
        for coef in pool.map(coefficients, range(8)):
            np.testing.assert_array_equal(coef, alone)
    assert [library["num_threads"] for library in threadpool_info()] == before


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_fit():
    parent = coefficients()
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(coefficients()), daemon=True)
    child.start()
    np.testing.assert_array_equal(answers.get(timeout=60), parent)


def test_joblib_workers_can_fit_read_only_data():
    X, y = oracle.simulate(40_000, 30)
    models = joblib.Parallel(n_jobs=2)(joblib.delayed(lk.LogisticRegression().fit)(X, y) for _ in range(2))
    for model in models:
        np.testing.assert_allclose(model.coef_, coefficients(), atol=1e-3)
