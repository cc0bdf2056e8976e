import gzip
import hashlib
import json
import random
import shutil
import subprocess
import sys
import threading
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from deap import gp, tools
from hypothesis import given
from hypothesis import strategies as st

import deapx

from toys import ALGORITHMS, CONTROLLERS, arithmetic, data, deap_trees, onemax, trace

SAMPLES = Path(__file__).parents[1] / "samples" / "checkpoint-1"
SMALL = ALGORITHMS["generational"]


class Interrupt:
    checkpointed = False

    def __init__(self, at):
        self.at = at

    @deapx.hookimpl
    def deapx_after_offspring(self, run):
        if run.evaluations >= self.at:
            raise KeyboardInterrupt


class Scores:
    """A user's controller with state that is no plain data."""

    def __init__(self, rate=0.5):
        self.rate, self.scores, self.seen, self.noise = rate, defaultdict(float), set(), np.random.default_rng(0)

    @deapx.hookimpl
    def deapx_after_generation(self, run):
        self.run, self.champion = run, run.best
        for birth in run.births:
            self.scores[birth.operator] += self.rate * birth.improved + self.noise.random()
            self.seen.add(birth.child.uid)
        run.probabilities = {name: 1 + self.scores[name] for name in run.operators}
        run.log(seen=len(self.seen))


def body(path):
    return json.loads(gzip.decompress(path.read_bytes()).split(b"\n", 1)[1])


def rewrite(path, content, version=1):
    text = json.dumps(content).encode()
    head = {"format": "deapx checkpoint", "version": version, "sha256": hashlib.sha256(text).hexdigest()}
    path.write_bytes(gzip.compress(json.dumps(head).encode() + b"\n" + text))


@pytest.mark.parametrize("encoding", ["tree", "ge", "multitree"])
@pytest.mark.parametrize("controller", [None, *CONTROLLERS])
@pytest.mark.parametrize("algorithm", ALGORITHMS.values())
def test_an_interrupted_run_resumes_to_the_unbroken_one(algorithm, controller, encoding, tmp_path):
    path = tmp_path / "run"

    def run(**options):
        return deapx.run("keijzer6", algorithm, encoding=encoding, controller=controller, seed=1, **options)

    unit = 250 if encoding == "tree" and "block" in algorithm else 75  # some of a climber's steps cost dozens
    with pytest.raises(KeyboardInterrupt):
        run(evaluations=2 * unit, checkpoint=path, plugins=[Interrupt(unit)])
    assert body(path)["run"]["generation"] >= 1 and '"pickle"' not in json.dumps(body(path))
    assert trace(run(evaluations=2 * unit, checkpoint=path)) == trace(run(evaluations=2 * unit))
    assert trace(run(evaluations=3 * unit + 5, checkpoint=path)) == trace(run(evaluations=3 * unit + 5))


def users_run(**options):
    pset = arithmetic()
    pset.addEphemeralConstant("whole", lambda: random.randint(-3, 3))
    toolbox = deap_trees(pset, deapx.Evaluator(pset, *data()))
    toolbox.register("constants", gp.mutEphemeral, mode="all")
    toolbox.register("jitter", lambda tree: gp.mutShrink(tree) if np.random.random() < 0.5 else (tree,))
    toolbox.decorate("mate", gp.staticLimit(lambda tree: tree.height, 6))
    stats = tools.MultiStatistics(cost=tools.Statistics(lambda each: each.fitness.values), nodes=tools.Statistics(len))
    stats.register("mean", np.mean)
    operators, fame = ["mate", "mutate", "constants", "jitter"], tools.HallOfFame(4)
    result = deapx.run(
        toolbox, SMALL, controller=Scores(), operators=operators, stats=stats, halloffame=fame, seed=2, **options
    )
    return repr((trace(result), list(map(str, fame))))


@pytest.mark.filterwarnings("ignore:Ephemeral")
def test_a_users_own_toolbox_and_plugin_resume_in_a_new_process(tmp_path):
    path = tmp_path / "run"
    script = f"from runner.test_checkpoint import users_run; print(users_run(generations=%d, checkpoint={str(path)!r}))"
    outputs = [
        subprocess.check_output(
            [sys.executable, "-W", "ignore", "-c", script % count], cwd=SAMPLES.parents[1], text=True
        )
        for count in (4, 9)
    ]
    assert outputs[1].strip() == users_run(generations=9)


def test_the_same_call_with_the_same_objects_only_checks_a_finished_run(tmp_path):
    toolbox, calls, controller = onemax(), [], Scores()
    toolbox.register("evaluate", lambda individual: calls.append(1) or (sum(individual),))
    first, second = (
        deapx.run(toolbox, SMALL, controller=controller, generations=3, checkpoint=tmp_path / "run") for _ in range(2)
    )
    assert trace(first) == trace(second) and first.evaluations < len(calls) <= first.evaluations + 21


def test_a_crash_in_evaluate_keeps_the_checkpoint_and_a_mended_evaluate_resumes(tmp_path):
    def run(evaluate, **options):
        toolbox = onemax()
        toolbox.register("evaluate", evaluate)
        return deapx.run(toolbox, SMALL, generations=20, seed=1, **options)

    with pytest.raises(ZeroDivisionError):
        run(lambda bits: (sum(bits) + 0 / (sum(bits) < 30),), checkpoint=tmp_path / "run")
    assert body(tmp_path / "run")["run"]["generation"] > 0
    with pytest.raises(deapx.StorageError, match="another `evaluate`"):
        run(lambda bits: (sum(bits[1:]),), checkpoint=tmp_path / "run")
    assert trace(run(lambda bits: (sum(bits),), checkpoint=tmp_path / "run")) == trace(run(lambda bits: (sum(bits),)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "seed was 1 and is now 2"),
        ({"algorithm": "generational:population=21"}, "population was 20 and is now 21"),
        ({"controller": Scores(0.4)}, "rate was 0.5 and is now 0.4"),
        ({"encoding": "tree:max_height=9"}, "max_height"),
        ({"operators": ["mate", "point"]}, "operators"),
        ({"problem": deapx.Regression(*data(seed=1))}, "problem.train"),
        ({"problem": deapx.Regression(*data(), linear_scaling=False)}, "linear_scaling"),
        ({"evaluations": 50}, "past this run's budget"),
    ],
)
def test_other_settings_are_refused_and_the_file_left(change, message, tmp_path):
    path = tmp_path / "run"
    settings = {"problem": deapx.Regression(*data()), "algorithm": SMALL, "seed": 1, "evaluations": 100}
    deapx.run(**settings, controller=Scores(), checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(deapx.StorageError, match=message):
        deapx.run(**settings | {"controller": Scores()} | change, checkpoint=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(("first", "second"), [(1, 0), (0, 1)])
def test_a_plugin_that_steers_can_neither_be_dropped_nor_added(first, second, tmp_path):
    deapx.run("quartic", SMALL, generations=2, plugins=[Scores()] * first, checkpoint=tmp_path / "run")
    before = (tmp_path / "run").read_bytes()
    with pytest.raises(deapx.StorageError, match="other plugins"):
        deapx.run("quartic", SMALL, generations=4, plugins=[Scores()] * second, checkpoint=tmp_path / "run")
    assert (tmp_path / "run").read_bytes() == before


def test_a_plugin_that_cannot_be_stored_is_named_at_once(tmp_path):
    plugin = Scores()
    with (tmp_path / "log").open("w") as plugin.file:
        assert (
            deapx.run("quartic", SMALL, generations=1, plugins=[plugin], checkpoint=tmp_path / "fine").evaluations == 39
        )
    plugin.lock = threading.Lock()
    with pytest.raises(deapx.StorageError, match="Scores cannot be checkpointed") as caught:
        deapx.run("quartic", SMALL, plugins=[plugin], checkpoint=tmp_path / "run")
    assert caught.value.result.evaluations == 20


def sample_settings(name, folder=SAMPLES):
    return json.loads((folder / "settings.json").read_text())[name]


FROZEN = [
    f"{path.parent.name}/{name}"
    for path in sorted(SAMPLES.parent.glob("checkpoint-*/settings.json"))
    for name in json.loads(path.read_text())
]


@pytest.mark.parametrize("name", FROZEN)
def test_the_frozen_samples_open_whole_and_go_on(name, tmp_path):
    sample = SAMPLES.parent / name
    settings, path = sample_settings(sample.name, sample.parent), shutil.copy(sample, tmp_path)
    expected = settings.pop("expected")
    opened = deapx.run(**settings, checkpoint=path)
    assert [str(opened.best), list(map(str, opened.population)), opened.logbook.select("best")] == expected
    assert len(deapx.run(**settings | {"generations": 5}, checkpoint=path).logbook) == 6


@given(st.data())
def test_a_damaged_file_is_refused_or_harmless(tmp_path_factory, choices):
    settings, path = sample_settings("tree-davis"), tmp_path_factory.mktemp("damaged") / "run"
    expected, content = settings.pop("expected"), bytearray((SAMPLES / "tree-davis").read_bytes())
    at = choices.draw(st.integers(0, len(content) - 1))
    content[at : at + choices.draw(st.sampled_from([1, 9, 10**6]))] = choices.draw(st.binary(max_size=3))
    path.write_bytes(content)
    try:
        assert str(deapx.run(**settings, checkpoint=path).best) == expected[0]
    except deapx.StorageError as error:
        assert "damaged" in str(error) and path.read_bytes() == content


def test_a_newer_version_and_a_needless_pickle_are_refused(tmp_path):
    settings, content = sample_settings("tree-davis"), body(SAMPLES / "tree-davis")
    del settings["expected"]
    rewrite(tmp_path / "run", content, version=3)
    with pytest.raises(deapx.StorageError, match="newer deapx"):
        deapx.run(**settings, checkpoint=tmp_path / "run")
    content["states"]["controller"] = {"pickle": "gAROLg=="}
    rewrite(tmp_path / "run", content)
    with pytest.raises(deapx.StorageError, match="pickle"):
        deapx.run(**settings, checkpoint=tmp_path / "run")


class Derived:
    """Keeps its option under another name, switches between its own methods, and counts on individuals."""

    def __init__(self, share):
        self.odds = {"mate": share}

    @deapx.hookimpl
    def deapx_run_start(self):
        self.rule = self.early

    @deapx.hookimpl
    def deapx_choose_operator(self, run, parent):
        parent.picked = getattr(parent, "picked", 0) + 1
        self.rule = self.late if run.evaluations == 30 else self.rule
        return self.rule(parent)

    def early(self, parent):
        return "mutate"

    def late(self, parent):
        return "mate" if parent.picked % 2 and random.random() < self.odds["mate"] else "mutate"


@pytest.mark.parametrize("problem", ["keijzer6", onemax()], ids=["trees", "own"])
def test_state_on_individuals_and_in_methods_resumes_and_a_derived_option_counts(problem, tmp_path):
    def run(share, **options):
        return trace(deapx.run(problem, SMALL, controller=Derived(share), seed=1, **options))

    run(0.9, evaluations=70, checkpoint=tmp_path / "run")
    with pytest.raises(deapx.StorageError, match=r"was 0\.9 and is now 0\.1"):
        run(0.1, evaluations=200, checkpoint=tmp_path / "run")
    assert run(0.9, evaluations=200, checkpoint=tmp_path / "run") == run(0.9, evaluations=200)


def test_deaps_fronts_take_a_checkpoint_and_other_statistics_are_refused(tmp_path):
    def run(generations, summary=np.min, **options):
        random.seed(1)
        toolbox, stats = onemax(), tools.Statistics(lambda each: each.fitness.values)
        stats.register("value", summary)
        return deapx.eaSimple(toolbox.population(n=10), toolbox, 0.5, 0.5, generations, stats, verbose=False, **options)

    run(3, checkpoint=tmp_path / "run")
    with pytest.raises(deapx.StorageError, match="stats"):
        run(6, np.max, checkpoint=tmp_path / "run")
    assert run(6, checkpoint=tmp_path / "run") == run(6)


@pytest.mark.parametrize("algorithm", ["lahc", "schc", "dlas"])
def test_a_hill_climber_of_version_1_goes_on_as_the_unbroken_run(algorithm, tmp_path):
    def run(**options):
        return deapx.run("parity", f"{algorithm}:history=7,block=10", operators=["mutate"], seed=1, **options)

    path = shutil.copy(SAMPLES / f"climber-{algorithm}", tmp_path)
    assert trace(run(generations=12, checkpoint=path)) == trace(run(generations=12))


def test_a_users_own_toolbox_and_plugin_of_version_1_open_and_go_on(tmp_path):
    def run(bits=12, **options):
        options |= {"plugins": [Scores()], "halloffame": tools.HallOfFame(2), "seed": 1}
        return deapx.run(onemax(bits=bits), "lahc:history=3,block=5", **options)

    path = shutil.copy(SAMPLES / "own-toolbox", tmp_path)
    with pytest.raises(deapx.StorageError, match="was 12 and is now 13"):
        run(13, generations=6, checkpoint=path)
    assert trace(run(generations=6, checkpoint=path)) == trace(run(generations=6))


def test_a_file_that_evaluate_reads_is_noticed_but_noise_is_no_change(tmp_path):
    def run(evaluate, name, generations):
        toolbox = onemax()
        toolbox.register("evaluate", evaluate)
        return trace(deapx.run(toolbox, SMALL, generations=generations, seed=1, checkpoint=name and tmp_path / name))

    def from_file(bits):
        return (sum(bits) * int((tmp_path / "scale").read_text()),)

    def noisy(bits):
        return (sum(bits) + random.random(),)

    (tmp_path / "scale").write_text("1")
    run(from_file, "file", 2)
    (tmp_path / "scale").write_text("2")
    with pytest.raises(deapx.StorageError, match="another `evaluate`"):
        run(from_file, "file", 4)
    run(noisy, "noisy", 2)
    assert run(noisy, "noisy", 4) == run(noisy, None, 4)


class Annealed:
    def __init__(self, start):
        self.rate = start

    @deapx.hookimpl
    def deapx_after_generation(self, run):
        self.rate *= 0.9
        run.probabilities = {"mate": self.rate, "mutate": 1}


@pytest.mark.parametrize("role", [lambda each: {"controller": each}, lambda each: {"plugins": [each]}])
def test_an_option_that_decays_counts_and_the_used_object_resumes(role, tmp_path):
    def run(plugin, generations, **options):
        return trace(deapx.run("quartic", SMALL, generations=generations, seed=1, **role(plugin), **options))

    run(used := Annealed(9.0), 2, checkpoint=tmp_path / "run")
    with pytest.raises(deapx.StorageError, match=r"rate was 9|other plugins"):
        run(Annealed(0.01), 4, checkpoint=tmp_path / "run")
    for plugin, generations in (used, 4), (used, 5), (Annealed(9.0), 6):
        assert run(plugin, generations, checkpoint=tmp_path / "run") == run(Annealed(9.0), generations)


@pytest.mark.parametrize("algorithm", ["lahc", "dlas"])
@pytest.mark.parametrize("encoding", ["tree", "multitree"])
def test_a_long_history_and_a_long_logbook_are_stored_compactly_and_exactly(algorithm, encoding, tmp_path):
    def run(generations, **options):
        spec = f"{algorithm}:history=1000000,block=2"
        return trace(deapx.run("quartic", spec, encoding=encoding, generations=generations, seed=1, **options))

    run(100, checkpoint=tmp_path / "run")
    assert len(json.dumps(body(tmp_path / "run"))) < 100_000
    assert run(150, checkpoint=tmp_path / "run") == run(150)


def test_a_run_that_began_under_the_former_defaults_keeps_them(tmp_path):
    X = np.arange(40.0).reshape(20, 2) ** [1, 0.5] * 100

    def run(generations, checkpoint=None, operators=None, **options):
        problem = deapx.Regression(X, np.sqrt(X[:, 0]), **options)
        return deapx.run(
            problem, "lahc:block=20", operators=operators, generations=generations, seed=1, checkpoint=checkpoint
        )

    path = shutil.copy(SAMPLES / "own-regression", tmp_path)
    with pytest.raises(deapx.StorageError, match="safeguard"):
        run(5, path, safeguard=True)
    former = {"operators": ["mutate", "point", "swap", "shrink"], "primitives": ["add", "sub", "mul", "div"]}
    for generations in 5, 9:  # the second call reads what the first wrote, in version 2
        resumed, unbroken = run(generations, path), run(generations, **former)
        assert trace(resumed) == trace(unbroken) and resumed.formula == unbroken.formula
    assert trace(run(12, path, **former)) == trace(run(12, **former))
