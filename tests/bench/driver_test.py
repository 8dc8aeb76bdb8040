"""The benchmark must notice wrong values, and keep them out of its results."""

import json
import math
import os
import subprocess
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from cases import fit, grid, ours_on_cpu, uneven
from checks import Checker, Method
from measure import Bench, NotMeasuredError
from programs import Programs
from targets import Target
from workload import ROOT

BUILD = Path(os.environ["BOCHNER_BUILD"])


def programs(kind=Programs):
    return kind(BUILD, sys.executable, None, limit=600)


class Checks(unittest.TestCase):
    def assert_notices(self, case, method, tamper):
        checker = Checker(programs())
        reply = programs().run(replace(case, seconds=0))[0][-1]
        self.assertTrue(checker.check(case, method, reply).passed)
        self.assertFalse(checker.check(case, method, reply | tamper(reply)).passed)

    def test_notice_a_wrong_gradient_by_every_method(self):
        def tamper(reply):
            mean, noise, *rest = reply["gradient"]
            return {"gradient": [mean, noise * 1.001, *rest]}

        for method in Method:
            with self.subTest(method):
                self.assert_notices(ours_on_cpu(grid(40, 2)), method, tamper)

    def test_notice_a_wrong_or_missing_likelihood(self):
        for case in (ours_on_cpu(uneven(40, 2)), fit(uneven(40, 2), 2, "cpu")):
            with self.subTest(case.task):
                self.assert_notices(case, Method.LAPACK, lambda reply: {"nll": reply["nll"] + 0.01})
                self.assert_notices(case, Method.LAPACK, lambda reply: {"nll": None})

    def test_keep_a_wrong_case_from_counting(self):
        class Wrong(Programs):
            def run(self, case, sets=None):
                replies, failure = super().run(case, sets)
                if case.task == "evaluate":
                    replies[0]["nll"] += 1
                return replies, failure

        bench = Bench(programs(Wrong), smoke=True, long_series=grid(40))
        with self.assertRaisesRegex(NotMeasuredError, "wrong values"):
            bench.best(ours_on_cpu(uneven(40)))


class Driver(unittest.TestCase):
    def run_driver(self, *arguments):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        command = [sys.executable, ROOT / "bench/run.py", "--build", BUILD, "--out", folder]
        done = subprocess.run([*command, *arguments], capture_output=True, text=True)
        return done, folder / "benchmark.json"

    def test_judges_both_kinds_of_bound(self):
        floor, ceiling = Target("", "", None, at_least=2), Target("", "", None, at_most=2)
        self.assertEqual([floor.is_met(value) for value in (1, 2, 3)], [False, True, True])
        self.assertEqual([ceiling.is_met(value) for value in (1, 2, 3)], [True, True, False])

    def test_reports_no_time_from_a_smoke_run(self):
        done, file = self.run_driver("--smoke", "cpu-dense-floor")
        self.assertEqual(done.returncode, 0, done.stderr)
        results = json.loads(file.read_text())
        self.assertEqual([each["result"] for each in results["targets"]], ["not measured"])
        self.assertEqual([each["correct"] for each in results["measurements"]], [True, True])
        self.assertNotIn("seconds", file.read_text())

    def test_fails_but_writes_results_when_time_runs_out(self):
        done, file = self.run_driver("--time-limit", "0", "cpu-dense-floor")
        self.assertEqual(done.returncode, 1)
        self.assertEqual(json.loads(file.read_text())["targets"][0]["why_not"], "not reached")

    def test_rejects_an_unknown_name(self):
        done, file = self.run_driver("cpu-dense-flor")
        self.assertEqual(done.returncode, 2)
        self.assertIn("nothing is named cpu-dense-flor", done.stderr)
        self.assertFalse(file.exists())


class Search(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_stars(self):
        command = [sys.executable, ROOT / "bench/search.py", "stars", "--build", BUILD]
        command += ["--data", self.folder, "--out", self.folder]
        done = subprocess.run(command, capture_output=True, text=True)
        return done, json.loads((self.folder / "search.json").read_text())

    def test_counts_a_period_that_is_slightly_off_as_wrong(self):
        stars = self.folder / "irregular"
        stars.mkdir()
        rows = (f"{t},{math.sin(math.tau * t / 7) + 1e-3 * math.sin(t**2)}\n" for t in range(40))
        (stars / "a.csv").write_text("t,y\n" + "".join(rows))
        (stars / "periods.csv").write_text(
            "file,kind,period_days\na.csv,eclipsing binary,14\na.csv,Cepheid,7.014\n"
        )
        done, results = self.run_stars()
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual([row["Result"] for row in results["tables"]["Stars"]], ["right", "wrong"])
        self.assertEqual(results["targets"][0]["value"], 1)

    def test_fails_without_its_data(self):
        done, results = self.run_stars()
        self.assertEqual(done.returncode, 1)
        self.assertIn("irregular/periods.csv", results["targets"][0]["why_not"])


if __name__ == "__main__":
    unittest.main()
