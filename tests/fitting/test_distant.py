"""Streamed files and Dask give the answer of a fit in memory."""

import errno
import importlib.metadata
import tempfile
import warnings
from itertools import pairwise

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import logitkit as lk
import oracle
from logitkit.cli import main
from logitkit.fitting.distant import DistantFit

EDGES = [0, 5, 5, 4000, 4100, 9000, 12_000]


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def data():
    """Sorted by label, with gaps, and with two levels first seen in the last rows: one of them separates."""
    rng = np.random.default_rng(0)
    X, kind = oracle.simulate(EDGES[-1], 3, classes=3)
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(kind=kind, y=np.where(kind == 2, "yes", "no"))
    frame = frame.assign(
        g=rng.choice(["m", "n", "o"], len(X)), w=rng.integers(0, 4, len(X)), id=rng.integers(80, size=len(X))
    )
    frame = frame.sort_values("kind", ignore_index=True).assign(
        twin=lambda f: 2 * f["a"], late=lambda f: f["g"]
    )
    frame.loc[::50, "b"] = np.nan
    frame.loc[len(X) - 4 :, "late"] = "z"
    frame.loc[len(X) - 30 :, ["g", "y"]] = [["first", y] for y in ["yes", "no"] * 15]
    return frame


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for k, (a, b) in enumerate(pairwise(EDGES)):
        data[a:b].to_parquet(folder / f"{k}.parquet")
    data.to_csv(folder / "all.csv", index=False)
    return folder


@pytest.fixture(params=["parquet", "csv", "cluster"])
def far(request, data, folder):
    if request.param == "cluster":
        request.getfixturevalue("client")
        return dd.concat([dd.from_pandas(data[a:b], npartitions=1) for a, b in pairwise(EDGES)])
    return str(folder / ("all.csv" if request.param == "csv" else "*.parquet"))


CASES = {
    "plain": ("y ~ a + b + g + g:c", {"reference": {"g": "n"}}),
    "transforms": ("y ~ scale(a) + ns(b, df=4) + poly(c, 3) + cr(id, df=3)", {"robust": "HC3"}),
    "weights and clusters": ("y ~ a + g", {"weights": "w", "cluster": "id", "offset": "c"}),
    "multinomial": ("kind ~ a + b + C(w)", {"robust": "HC1"}),
    "separated and aliased": ("y ~ a + twin + late", {}),
    "ridge": ("kind ~ a + b + g", {"penalty": 5.0, "standardize": True}),
    "lasso": ("y ~ a + b + c + g", {"penalty": 20.0, "l1_ratio": 1.0, "bounds": {"a": (0, None)}}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_fit_is_that_in_memory(case, far, data):
    formula, options = CASES[case]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lk.LogitkitWarning)
        near, fit = lk.fit(formula, data, **options), lk.fit(formula, far, memory_limit="100kB", **options)
    assert isinstance(fit, DistantFit)
    columns = ["estimate", "std_error"]
    pd.testing.assert_frame_equal(
        fit.table().filter(columns), near.table().filter(columns), rtol=1e-8, atol=1e-10
    )
    assert fit.summary().splitlines()[1:] == near.summary().splitlines()[1:]
    assert fit.model.mixes.keys() == near.model.mixes.keys()


def test_prediction_and_evaluation(far, data):
    formula = "y ~ a + g"
    near, fit = lk.fit(formula, data, weights="w"), lk.fit(formula, far, weights="w", memory_limit="100kB")
    np.testing.assert_allclose(np.asarray(fit.predict(far)), near.predict(data), rtol=1e-9)
    ours, theirs = fit.evaluate(), near.evaluate()
    assert ours.training and (ours.n, ours.auc, ours.log_loss) == pytest.approx(
        (theirs.n, theirs.auc, theirs.log_loss)
    )
    with pytest.raises(lk.OptionError, match="anova needs the rows in memory"):
        fit.anova()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("gap", ["id", "w", "c", "y"])
def test_evaluation_leaves_out_the_rows_that_the_fit_did(gap, suffix, data, tmp_path):
    data = data[::3].assign(**{gap: lambda f: f[gap].mask(f["a"] > 1)})
    getattr(data, f"to_{suffix}")(path := tmp_path / f"gaps.{suffix}", index=False)
    options = {"weights": "w", "cluster": "id", "offset": "c"}
    far, near = lk.fit("y ~ b", path, memory_limit="10kB", **options), lk.fit("y ~ b", data, **options)
    assert isinstance(far, DistantFit)
    ours, theirs = far.evaluate(), near.evaluate()
    assert (ours.n, ours.n_dropped) == (near.stats.n, theirs.n_dropped)
    assert ours.log_loss == pytest.approx(theirs.log_loss, rel=1e-9)


def test_partitions_share_one_warning(client, data):
    model, frame = lk.fit("y ~ b", data).model, dd.from_pandas(data[1:], npartitions=3)
    with pytest.warns(UserWarning, match="239 of 11,999 rows .* first in row 49 of partition 0") as caught:
        assert model.evaluate(frame).n_dropped == 239
    assert len(caught) == 1


def test_weights_of_zero_throughout_are_named(data):
    model, weightless = lk.fit("y ~ a", data, weights="w").model, data.assign(w=0)
    for rows in (weightless, iter([weightless[:9], weightless[9:]])):
        with pytest.raises(lk.DataError, match="has a weight in 'w' above zero"):
            model.evaluate(rows)


def test_compare_is_refused_since_nesting_is_judged_from_the_rows(data):
    frame = dd.from_pandas(data, npartitions=2)
    with pytest.raises(lk.OptionError, match="compare needs the rows in memory"):
        lk.compare(lk.fit("y ~ 1", frame[frame["w"] > 0]), lk.fit("y ~ a", frame))


def test_parts_choose_their_rows_as_a_whole_table_does(data):
    data = data.sample(frac=1, random_state=0, ignore_index=True).astype({"w": float, "id": str})
    data.loc[:3999, "w"] = 0  # a whole partition
    data.loc[5000:5004, "y"], data.loc[6000:6002, "id"], data.loc[7000, "w"] = " ", "", np.nan
    options = {"weights": "w", "cluster": "id", "offset": "c"}
    far, near = (lk.fit("y ~ b + g", rows, **options) for rows in (dd.from_pandas(data, npartitions=3), data))
    assert str(far) == str(near)
    ours, theirs = far.evaluate(), near.evaluate()
    assert (ours.n, ours.n_dropped) == (theirs.n, theirs.n_dropped)
    assert ours.log_loss == pytest.approx(theirs.log_loss, rel=1e-9)
    with pytest.raises(lk.OptionError, match="Give `predict` the data"):
        far.predict()
    data.loc[9000, "w"] = -1
    with pytest.raises(lk.DataError, match="'w' cannot be negative, but row 1000 of partition 2 holds -1"):
        lk.fit("y ~ b + g", dd.from_pandas(data, npartitions=3), **options)


def test_dasks_local_scheduler(data):
    import dask

    with dask.config.set(scheduler="threads"):
        fit = lk.fit("y ~ a + g", dd.from_pandas(data, npartitions=40))
    np.testing.assert_allclose(fit.table(), lk.fit("y ~ a + g", data).table(), rtol=1e-8)


@pytest.mark.parametrize(
    "params", [{"C": np.inf}, {"class_weight": "balanced"}, {"C": 0.01, "l1_ratio": 0.5}]
)
def test_the_estimator_takes_dask_arrays(client, data, params):
    X, y, w = data[["a", "c"]].to_numpy(), data["kind"].to_numpy(), data["w"].to_numpy()
    chunked = da.from_array(X, (tuple(np.diff(EDGES).tolist()), 1))
    model = lk.LogisticRegression(**params).fit(chunked, da.from_array(y, 5000), w)
    near = lk.LogisticRegression(tol=1e-10, **params).fit(X, y, w)
    np.testing.assert_allclose(model.coef_, near.coef_, atol=1e-6)
    np.testing.assert_allclose(model.predict_proba(chunked).compute(), near.predict_proba(X), atol=1e-6)
    assert model.score(chunked, y) == near.score(X, y)


@pytest.mark.parametrize("how", ["--memory-limit", "--scheduler"])
def test_the_command_line(how, folder, request, capsys):
    value = request.getfixturevalue("client").scheduler.address if how == "--scheduler" else "100kB"
    outputs = []
    for extra in ([], [how, value]):
        with pytest.raises(SystemExit):
            main(["fit", str(folder / "*.parquet"), "y ~ a + b + g", "--event", "no", *extra])
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1] and "g[T.m]" in outputs[0]


def test_an_unreachable_scheduler_is_named(folder, capsys):
    import socket

    import dask

    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(SystemExit, match="1"):
            main(["fit", str(folder / "all.csv"), "y ~ a", "--scheduler", address])
    assert address in capsys.readouterr().err


def test_a_worker_with_another_version_is_named(client, data, monkeypatch):
    real = importlib.metadata.version
    monkeypatch.setattr(
        importlib.metadata, "version", lambda name: "9.9" if name == "logitkit" else real(name)
    )
    with pytest.raises(lk.InputError, match=r"worker at tcp://127.* but this program has 9\.9"):
        lk.fit("y ~ a", dd.from_pandas(data, npartitions=2))


@pytest.mark.parametrize(
    "options", [{"firth": True}, {"penalty": "cv"}, {"strata": "id"}, {"weights": np.ones(3)}]
)
def test_what_needs_memory_is_refused_before_any_row_is_read(options):
    def unreadable(_):
        raise AssertionError

    frame = dd.from_map(unreadable, [0], meta=pd.DataFrame({"y": [0], "a": [0.0], "id": [0]})[:0])
    with pytest.raises(lk.OptionError, match="needs the rows in memory"):
        lk.fit("y ~ a", frame, **options)


@pytest.mark.parametrize("fault", ["columns", "types", "truncated"])
def test_a_bad_file_is_named(fault, data, tmp_path):
    data[::2].to_parquet(tmp_path / "a.parquet")
    spoilt = {"columns": data.drop(columns="a"), "types": data.assign(a="word"), "truncated": data}[fault]
    spoilt.to_parquet(tmp_path / "b.parquet")
    if fault == "truncated":
        (tmp_path / "b.parquet").write_bytes((tmp_path / "b.parquet").read_bytes()[:-100])
    with pytest.raises(lk.DataError, match=r"b\.parquet"):
        lk.fit("y ~ a", tmp_path / "*.parquet", memory_limit=1000)


@pytest.mark.parametrize("full", [False, True])
def test_the_spill_is_always_cleaned_up(full, folder, tmp_path, monkeypatch):
    def no_space(*args, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    if full:
        monkeypatch.setattr("pickle.dump", no_space)
        with pytest.raises(lk.DataError, match="No space left"):
            lk.fit("y ~ a", folder / "all.csv", memory_limit="100kB")
    else:
        assert lk.fit("y ~ a", folder / "all.csv", memory_limit="100kB").stats.n == EDGES[-1]
    assert list(tmp_path.iterdir()) == []
