"""McDermott and Nicolau, "Late-Acceptance Hill-Climbing with a Grammatical Program Representation", GECCO 2017."""

import functools
import math
from typing import TYPE_CHECKING, Any

import pandas as pd

from deapx.core.messages import enumerated
from deapx.pages.markup import Table
from deapx.study.papers.base import Claim, Experiment, Outcome, Paper, between, status
from deapx.study.report.tables import number
from deapx.study.results import Study
from deapx.study.significance import ALPHA, holm, quantile

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROBLEMS = ("vladislavleva4", "pagie1", "keijzer6", "dow", "tower", "housing")
LARGE = ("vladislavleva4", "housing", "dow")
REAL = ("housing", "tower", "dow")
HISTORIES = (1, 5, 10, 50, 100, 500, 1000, 5000)
PLAIN = [f"LAHC-{history}" for history in HISTORIES]
MIDDLE = ["LAHC-50", "LAHC-100", "LAHC-500"]
CONTROLLERS = ("rand", "pop", "ind", "davis", "matching", "pursuit", "ucb", "thompson")
LARGE_EFFECT = 0.71  # Vargha and Delaney's threshold


def design(problem: str, quick: bool) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The paper's Table 1."""
    scale = 2 if problem in LARGE else 1
    population, evaluations = (100 * scale, 1_000 * scale) if quick else (500 * scale, 25_000 * scale)
    share = max(population // 100, 2)  # 1%; the quick form's would make a tournament of one
    methods = {
        "GE": {
            "algorithm": f"easimple:cxpb=0.5,mutpb=1,population={population},tournament={share},elite={share}",
            "encoding": "ge:min_depth=2,max_depth=5,tail=0.5,wraps=0",
        }
    }
    for history in HISTORIES:
        methods[f"LAHC-{history}"] = {"algorithm": f"lahc:history={history}", "encoding": "ge"}
    for history in HISTORIES:
        methods[f"LAHC-S-{history}"] = {"algorithm": f"lahc-s:history={history},sample={population}", "encoding": "ge"}
    return {
        "problem": f"{problem}:primitives=[add,sub,mul,div],grammar=lahc,linear_scaling=false",
        "evaluations": evaluations,
    }, methods


def design_with_trees(problem: str, quick: bool) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    settings, papers = design(problem, quick)
    methods = {name: papers[name] for name in ("GE", "LAHC-100")}
    trees = {"algorithm": "lahc:history=100", "encoding": "tree:max_size=100"}
    methods["trees, four mutations"] = {**trees, "operators": ["mutate", "point", "swap", "shrink"]}
    methods["trees, default"] = trees
    methods["trees, equal"] = {**trees, "controller": "fixed"}
    return settings, methods | {f"trees, {name}": {**trees, "controller": name} for name in CONTROLLERS}


def best_history(study: Study) -> Outcome:
    part = study.select(methods=PLAIN)
    ranks, tests = part.ranks().set_index("method").mean_rank, part.pairs()
    tests = tests[tests.significant]
    ahead = [name for name in PLAIN if ranks[name] < ranks["LAHC-100"]]
    duels = (between(tests, [name], ["LAHC-100"]) for name in ahead)
    outdone = any((duel.worse == "LAHC-100").sum() > (duel.better == "LAHC-100").sum() for duel in duels)
    in_order = ranks["LAHC-100"] < ranks.drop("LAHC-100").min() and ranks[MIDDLE].max() < ranks.drop(MIDDLE).min()
    order = [f"{name.removeprefix('LAHC-')} ({rank:.2f})" for name, rank in ranks.items()]
    return status(in_order, outdone), f"L by mean rank: {', '.join(order)}."


def competitive(study: Study) -> Outcome:
    tests = study.select(methods=["GE", *MIDDLE]).pairs()
    wins = tests[tests.better == "GE"]
    ahead, surely = (
        [name for name in study.problems if (won.problem == name).sum() == len(MIDDLE)]
        for won in (wins[wins.p < ALPHA], wins[wins.significant])
    )
    behind = list(dict.fromkeys(tests.problem[(tests.worse == "GE") & (tests.p < ALPHA)]))
    evidence = f"GE beats all three on {_some(ahead)}, and loses to at least one on {_some(behind)}."
    half = len(study.problems) / 2
    return status(len(ahead) < half, len(surely) > half), evidence


def sampling(study: Study) -> Outcome:
    tests = pd.concat(between(study.pairs(), [f"LAHC-{history}"], [f"LAHC-S-{history}"]) for history in HISTORIES)
    surely = tests[holm(tests.p.tolist()) < ALPHA]
    evidence = (
        f"Pairs with the same L that differ: {(tests.p < ALPHA).sum()} of {len(tests)}, and {len(surely)} after Holm's "
        f"correction. LAHC-S is the better in {(~surely.better.isin(PLAIN)).sum()} of the latter."
    )
    return status(surely.empty, len(surely) > len(tests) / 10), evidence


def worse_history(name: str, effect: float, study: Study) -> Outcome:
    tests = between(study.select(methods=PLAIN).pairs(), [name], ["LAHC-100"])
    losses, wins = tests[tests.worse == name], tests[tests.better == name]
    clear = losses.problem[(losses.p < ALPHA) & (losses.a12 >= effect)].tolist()
    evidence = f"It loses to L = 100 on {_some(clear)}, and wins on {_some(wins.problem[wins.p < ALPHA].tolist())}."
    return status(len(clear) > len(study.problems) / 2, wins.significant.sum() > losses.significant.sum()), evidence


def against_linear(study: Study) -> Outcome:
    ahead, facts = [], []
    for sample in study.select(REAL).samples():
        linear, medians = study.baselines(sample.problem).get("linear", math.nan), sample.medians.values()
        ahead.append(sum(median < 0.95 * linear for median in medians) / len(medians))
        facts.append(f"{sample.problem} {number(min(medians))} against {number(linear)}")
    evidence = f"The best median test RMSE against the linear model's: {enumerated(facts)}."
    return status(not any(ahead), sum(share > 0.5 for share in ahead) >= 2), evidence


def against_constant(study: Study) -> Outcome:
    behind, clear = {}, True
    for sample in study.select(REAL).samples():
        constant = study.baselines(sample.problem).get("constant", math.nan)
        behind[sample.problem] = sum(median > constant for median in sample.medians.values())
        clear &= all(quantile(costs, 0.75) < constant for costs in sample.costs.values())
    counts = enumerated([f"{losers} on {problem}" for problem, losers in behind.items()])
    return status(any(behind.values()), clear), f"Of {len(study.methods)} set-ups, worse than a constant: {counts}."


def _some(problems: list[str]) -> str:
    return f"{len(problems)} ({', '.join(problems)})" if problems else "none"


def head_to_head(study: Study) -> Table:
    rivals, tests = ["GE", "LAHC-100", "trees, default", "trees, equal"], study.pairs()
    ranks, rows = study.ranks().set_index("method").mean_rank, []
    for method in study.methods:
        cells = []
        for rival in rivals:
            duel = between(tests[tests.significant], [method], [rival])
            wins, losses = (duel.better == method).sum(), (duel.worse == method).sum()
            cells.append("" if rival == method else f"{wins} / {len(study.problems) - wins - losses} / {losses}")
        rows.append([method, f"{ranks[method]:.2f}", *cells])
    note = "Problems won / level / lost on test error, after Holm's correction. LAHC-100 is LAHC on GE's genomes."
    return Table("Head to head", ["method", "mean rank", *(f"against {rival}" for rival in rivals)], rows, note)


def figure_2(study: Study) -> "Figure":
    from deapx.study.report import figures

    return figures.boxes(study, "vladislavleva4", ("test",))


def figure_3(study: Study) -> "Figure":
    from deapx.study.report import figures

    return figures.ranks(study.select(methods=PLAIN), ordered=False)


_WORSE = "on most problems; contradicted if after Holm's correction it beats L = 100 more often than it loses."
CLAIMS = (
    Claim(
        "L = 100 ranks best, followed by 50 and 500.",
        "LAHC's median test errors are ranked on each problem. Confirmed if the mean ranks have that order, 50 and 500 "
        "either way round; contradicted if a higher-ranked L beats 100 more often than it loses, after Holm.",
        best_history,
    ),
    Claim(
        "LAHC with L = 50, 100 or 500 is competitive with GE.",
        "On test error. Confirmed if GE beats all three on fewer than half of the problems; contradicted if it does on "
        "more than half after Holm's correction.",
        competitive,
    ),
    Claim(
        "LAHC-S does not differ from LAHC.",
        "On test error, for each problem and L. Confirmed if no pair differs after Holm's correction over them all; "
        "contradicted if more than a tenth do.",
        sampling,
    ),
    Claim(
        "L = 1 is far worse.",
        f"On test error. Confirmed if it loses to L = 100 with an A12 of at least {LARGE_EFFECT} {_WORSE}",
        functools.partial(worse_history, "LAHC-1", LARGE_EFFECT),
    ),
    Claim(
        "A very large L is worse too.",
        f"On test error. Confirmed if L = 5000 loses to L = 100 {_WORSE}",
        functools.partial(worse_history, "LAHC-5000", 0.5),
    ),
    Claim(
        "On Housing, Tower and Dow, every set-up struggles against linear regression.",
        "Confirmed if no median test error is more than 5% below the linear model's; contradicted if most are, on two "
        "of the three problems.",
        against_linear,
    ),
    Claim(
        "On those problems some set-ups lose to a constant.",
        "Confirmed if a median test error is above the constant's; contradicted if every upper quartile is below it.",
        against_constant,
    ),
)
ASSUMPTIONS = (
    "The error is RMSE, without linear scaling.",
    "L is 1, 5, 10, 50, 100, 500, 1000 or 5000.",
    "LAHC starts from a full tree of depth 5. LAHC-S samples as many as GE's population holds.",
    "In the mutation rate 1/l, l is the number of codons that the mapping uses. GE passes every child to mutation.",
    "The grammar is not published. Ours has one expression rule with +, −, ×, protected division, square root and "
    "logarithm, sin, tanh, exp, the variables, and constants of the form dd.dd.",
)
LAHC = Paper(
    "lahc",
    "McDermott and Nicolau (2017): late-acceptance hill-climbing with a grammar",
    [
        Experiment(
            "lahc",
            "GE, LAHC and LAHC-S",
            PROBLEMS,
            design,
            CLAIMS,
            figures={
                "lahc-figure-2": ("The paper's Figure 2, redrawn: test error on Vladislavleva-4.", figure_2),
                "lahc-figure-3": ("The paper's Figure 3, redrawn: the values of L, ranked by test error.", figure_3),
            },
        )
    ],
    ASSUMPTIONS,
)
LAHC_TREES = Paper(
    "lahc-trees",
    "Late-acceptance hill-climbing on trees, with each controller choosing among nine mutations",
    [
        Experiment(
            "lahc-trees",
            "Trees against genomes",
            PROBLEMS,
            design_with_trees,
            tables=[head_to_head],
            figures={"lahc-trees-ranks": ("The methods, ranked by test error.", lambda study: study.figure("ranks"))},
        )
    ],
    (
        "GE and LAHC-100 are the set-ups of the `lahc` reproduction, with its problems, budgets and assumptions.",
        "On trees L is 100 and there are at most 100 nodes. `four mutations` has subtree, point, swap and shrink. The "
        "others have a hill climber's nine, with parsimony: at their default weights, at equal ones, or under a "
        "controller with its defaults.",
        "Trees have +, −, × and protected division, with no scaling and no safeguard. These are not the grammar's "
        "primitives: the comparison is of two whole systems, not of the encodings alone.",
    ),
    borrows="lahc",
)
