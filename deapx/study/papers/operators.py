"""Batista, Rodrigues and Silva, "To Adapt or Not to Adapt, or The Beauty of Random Settings", GECCO 2019."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deapx.pages.markup import Table
from deapx.study.papers.base import (
    NO_DIFFERENCE,
    Claim,
    Experiment,
    Outcome,
    Paper,
    all_pairs,
    between,
    differing,
    extreme,
    extreme_rule,
    no_difference,
    status,
)
from deapx.study.results import Study
from deapx.study.significance import ALPHA

Design = tuple[dict[str, Any], dict[str, dict[str, Any]]]

PAPERS_GP = "primitives=[add,sub,mul,div],linear_scaling=false"
SIX = ("mate", "mutate", "homologous", "point", "swap", "shrink")
FOUND = {
    "quartic": (90, 10),
    "ant": (45, 55),
    "parity": (50, 50),
    "multiplexer": (50, 50),
    "f50": (10, 10, 20, 40, 10, 10),
}
"""The mean probabilities, in per cent, that the paper reports for DAVIS."""
REGRESSION = ("admission", "f50", "concrete", "wine")


def _fixed(weights: Sequence[int]) -> str:
    return "fixed:" + ",".join(f"{name}={weight / 100}" for name, weight in zip(SIX, weights, strict=False))


def _design(
    problem: str, quick: bool, controllers: dict[str, str], options: str = PAPERS_GP, **settings: Any
) -> Design:
    population, generations = (50, 8) if quick else (500, 100)
    settings |= {"algorithm": f"generational:population={population}", "generations": generations}
    methods = {name: {"controller": spec} for name, spec in controllers.items()}
    return {"problem": problem + f":{options}" * bool(options), **settings}, methods


def classics(problem: str, quick: bool) -> Design:
    controllers = {"FIXED": _fixed(FOUND[problem]), "DAVIS": "davis", "RAND": "rand"}
    return _design(problem, quick, controllers, options="linear_scaling=false" * (problem == "quartic"))


def six_operators(problem: str, quick: bool) -> Design:
    controllers = {"FIXED equal": "fixed", "FIXED found": _fixed(FOUND[problem]), "DAVIS": "davis"}
    return _design(problem, quick, controllers, operators=SIX)


def binary(problem: str, quick: bool) -> Design:
    controllers = {"FIXED": _fixed((90, 10)), "IND": "ind:penalty=0.95", "POP": "pop:penalty=0.95", "RAND": "rand"}
    return _design(problem, quick, controllers, encoding="tree")


def regression(problem: str, quick: bool) -> Design:
    fixed = {"FIXED 50/50": _fixed((50, 50)), "FIXED 90/10": _fixed((90, 10))}
    return _design(problem, quick, {**fixed, "IND": "ind:penalty=0.75", "POP": "pop:penalty=0.95", "RAND": "rand"})


def m3gp(problem: str, quick: bool) -> Design:
    controllers = {"FIXED": "fixed", "IND": "ind:penalty=0.99", "POP": "pop:penalty=0.99", "RAND": "rand"}
    return _design(problem, quick, controllers, options="", encoding="multitree")


def davis_probabilities(study: Study) -> Table:
    rows = []
    for problem in study.problems:
        records = study.finished(problem, "DAVIS")
        for name, published in zip(SIX, FOUND.get(problem, ()) if records else (), strict=False):
            means = 100 * np.array([own["operators"].get(name, {}).get("probability") for own in records], float)
            rows.append(
                [problem, name, str(published), f"{means.mean():.0f}", f"{means.min():.0f} to {means.max():.0f}"]
            )
    header = ["problem", "operator", "the paper", "here", "range of the runs"]
    return Table("DAVIS's mean probabilities", header, rows, "In per cent, over all generations and seeds.", labels=2)


def found_beats_davis(study: Study) -> Outcome:
    duel = between(study.pairs("train"), ["FIXED found"], ["DAVIS"]).iloc[0]
    evidence = f"{duel.better} is ahead, with A12 = {duel.a12:.2f} and p = {duel.p:.2g}."
    return status(duel.better != "DAVIS" and duel.p < ALPHA, duel.better == "DAVIS" and duel.significant), evidence


def nothing_else_on_f50(study: Study) -> Outcome:
    tests = all_pairs(study)
    return no_difference(tests.drop(between(tests[tests.on == "train"], ["FIXED found"], ["DAVIS"]).index))


def traditional_is_worst(study: Study) -> Outcome:
    cases = [(problem, on) for problem in REGRESSION for on in ("train", "test") if (problem, on) != ("f50", "test")]
    return extreme("FIXED 90/10", "worst", study, cases)


def only_rand_wins(study: Study) -> Outcome:
    tests = all_pairs(study)
    winners = set(tests.better[tests.p < ALPHA])
    return status(winners == {"RAND"}, (tests.significant & (tests.better != "RAND")).any()), differing(tests)


OPERATORS = Paper(
    "operators",
    "Batista, Rodrigues and Silva (2019): to adapt or not to adapt operator probabilities",
    [
        Experiment(
            "1",
            "Experiment 1: four classical benchmarks",
            ("quartic", "ant", "parity", "multiplexer"),
            classics,
            [
                Claim(
                    "1. FIXED, DAVIS and RAND do not differ.",
                    NO_DIFFERENCE,
                    lambda study: no_difference(all_pairs(study)),
                )
            ],
            [davis_probabilities],
        ),
        Experiment(
            "2",
            "Experiment 2: six operators on F50",
            ("f50",),
            six_operators,
            [
                Claim(
                    "2. FIXED with the probabilities that DAVIS found narrowly beats DAVIS on training.",
                    "Confirmed if it wins; contradicted if it loses after Holm's correction.",
                    found_beats_davis,
                ),
                Claim("2. There is no other difference.", NO_DIFFERENCE, nothing_else_on_f50),
            ],
            [davis_probabilities],
        ),
        Experiment(
            "3",
            "Experiment 3: binary classification",
            ("heart", "brazil"),
            binary,
            [
                Claim(
                    "3. On HEART, FIXED 90/10 is the worst.",
                    f"On training, where the paper found it clearest. {extreme_rule('worst')}",
                    lambda study: extreme("FIXED", "worst", study, [("heart", "train")]),
                ),
                Claim(
                    "3. On HEART, RAND is the best.",
                    f"On test, where the paper found it clearest. {extreme_rule('best')}",
                    lambda study: extreme("RAND", "best", study, [("heart", "test")]),
                ),
                Claim(
                    "3. On BRAZIL the methods do not differ.",
                    NO_DIFFERENCE,
                    lambda study: no_difference(all_pairs(study.select(["brazil"]))),
                ),
            ],
        ),
        Experiment(
            "4",
            "Experiment 4: regression",
            REGRESSION,
            regression,
            [
                Claim(
                    "4. FIXED 90/10 is the worst.",
                    f"On training and test, without F50's test rows. {extreme_rule('worst')}",
                    traditional_is_worst,
                ),
                Claim(
                    "4. FIXED 50/50 does not differ from IND, POP and RAND.",
                    NO_DIFFERENCE,
                    lambda study: no_difference(between(all_pairs(study), ["FIXED 50/50"], ["IND", "POP", "RAND"])),
                ),
                Claim(
                    "4. On F50's test rows, FIXED 90/10 is the best.",
                    extreme_rule("best"),
                    lambda study: extreme("FIXED 90/10", "best", study, [("f50", "test")]),
                ),
            ],
        ),
        Experiment(
            "5",
            "Experiment 5: classification with M3GP",
            ("heart", "brazil", "mcd3", "mcd10", "movl", "seg", "vowel", "wav", "yeast"),
            m3gp,
            [
                Claim(
                    "5. The only differences are a few wins for RAND.",
                    "Confirmed if RAND wins a pair and no other method does; contradicted if another wins one after "
                    "Holm's correction.",
                    only_rand_wins,
                )
            ],
        ),
    ],
    (
        "A run has 500 individuals and 100 generations, one operator for each child, tournaments of 5 and one elite.",
        "Trees start ramped half-and-half over heights 1 to 5, and may reach height 17 and 1,000 nodes.",
        "There is no linear scaling. Regression minimises RMSE. Binary classification with one tree minimises RMSE "
        "against 0 and 1, and the tests compare accuracy.",
        "Real data is split 70/30 by the seed, so all methods see the same splits. Classes keep their shares.",
        "DAVIS follows GPLAB, and POP and IND have no least probability. The ant has 600 steps.",
        "The Kruskal-Wallis test is applied to each pair of methods, uncorrected, and again with Holm's correction.",
    ),
)
