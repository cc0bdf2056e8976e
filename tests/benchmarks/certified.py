"""NIST's certified regressions, from both of their starts and from none: `python certified.py FOLDER`."""

import sys
import time
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from nist import read_case

warnings.simplefilter("ignore")
print(f"{'':10}  digits of values and errors, from each start    without a start")
for path in sorted(Path(sys.argv[1]).glob("*.dat")):
    case = read_case(path)
    digits = ["{:5.1f} {:5.1f}".format(*case.digits(case.fit(start))) for start in case.starts]
    began = time.process_time()
    fit = case.fit()
    outcome = f"reached={case.reaches(fit)} converged={fit.converged_} {time.process_time() - began:.1f} s"
    print(f"{path.stem:10}", *digits, outcome, *fit.notes_, sep="    ", flush=True)
