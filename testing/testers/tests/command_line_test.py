"""Runs the testers as a user does. Usage: command_line_test.py BIN_FOLDER [TEST...]"""

import csv
import gzip
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.argv.pop(1))
SKIP_STATUS = 77


@dataclass
class Run:
    out: str
    err: str

    @property
    def rows(self) -> list[list[str]]:
        return [line.replace("(", " ").replace(")", " ").split() for line in self.out.splitlines() if line[0] != "%"]


def run_program(words: list[str], status: int, /, **variables: str) -> Run:
    done = subprocess.run(words, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode != status:
        raise AssertionError(f"{words} exits with {done.returncode}, not {status}\n{done.stdout}{done.stderr}")
    return Run(done.stdout, done.stderr)


def run(command: str, status: int = 0, /, **variables: str) -> Run:
    """The command starts with a tester's name, less its `testing_`, and must exit with the status."""
    name, *words = shlex.split(command)
    return run_program([str(BIN / f"testing_{name}"), *words], status, **variables)


def records(result: Run) -> list[dict[str, str]]:
    return list(csv.DictReader(result.out.splitlines()))


class Case(unittest.TestCase):
    def passes(self, command: str, rows: int, **variables: str) -> Run:
        result = run(command, **variables)
        self.assertEqual([row[-1] for row in result.rows], ["ok"] * rows, f"{command}\n{result}")
        return result

    def refuses(self, command: str, cause: str, **variables: str) -> None:
        result = run(command, 2, **variables)
        self.assertEqual(result.out, "", command)
        self.assertIn(cause, result.err)

    def file(self, text: str) -> Path:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name) / "file"
        path.write_text(text)
        return path


class Anywhere(Case):
    """For either back end."""

    def test_batches(self) -> None:
        result = self.passes("dgetrf_batched --batch 20 -n 5 -n 40,33 -n 0 -c -l -v --cusolver", 3)
        self.assertIn("dgetrf_strided m=40 n=33 count=20 ", result.err)
        self.assertIn("without effect here: --cusolver", result.out)
        self.passes("cgesv_batched --batch 9 -n 8 -n 50 --nrhs 3 -l", 2)
        self.passes("sgesv_batched --batch 2 -n 8 --matrix ones", 1)
        run("zgetrf_batched --batch 3 -n 20 -c --tol 0", 1)
        self.refuses("dgetrf_batched --batch 0", "--batch")

    def test_bands(self) -> None:
        result = self.passes("dgbsv -n 0 -n 1 -n 500 --kl 90 --ku 90 --nrhs 9 -l -v --cusolver", 3)
        self.assertIn("dgbsv n=500 kl=90 ku=90 nrhs=9 path=offload ", result.err)
        self.assertIn("path=cpu ", self.passes("dgbsv -n 500 --kl 9 --ku 9 -v", 1).err)
        self.assertIn("without effect here: --cusolver", result.out)
        self.assertIn("path=offload ", self.passes("sgbsv -n 300 --kl 0 -v", 1, GETRF_OFFLOAD_MIN="0").err)
        self.assertIn("zgbsv_gpu n=300 kl=7 ku=32 ", self.passes("zgbsv_gpu -n 0 -n 300 --kl 7 -v", 2).err)
        self.assertIn("count=9 ", self.passes("cgbsv_batched -n 0 -n 5 -n 70 --batch 9 -l -v", 3).err)
        run("dgbsv_gpu -n 50 --tol 0", 1)
        self.assertIn("host memory ran out", run("zgbsv -n 2000000000 --kl 1000000", 1).out)
        self.refuses("dgbsv --kl -1", "--kl")
        self.refuses("dgbsv --matrix ones", "only random bands")

    def test_the_solvers_that_refine_call_their_routines(self) -> None:
        calls = {
            "sgesvx --nrhs 3": "sfactors_solve ",
            "zgesvx --ngpu 2 --nb 32 --matrix colgraded": "zfactors_create ngpu=2 ",
            "dgesvx_gpu --nrhs 0": "dfactors_create ",
            "cgesvx_gpu --matrix rands_ufl --align 7": "factors_rcond ",
            "dsgesv --pinned": "dsgesv ",
            "zcgesv --nrhs 3": "zcgesv ",
            "dsgesv_gpu --nrhs 0": "dsgesv_gpu ",
            "zcgesv_gpu --matrix helmholtz1": "zcgesv_gpu ",
        }
        for command, logged in calls.items():
            with self.subTest(command):
                sizes = "-n 0 -n 1 -n 130 --nowarmup"
                result = self.passes(f"{command} {sizes} -c -v", 3, GETRF_DEVICES="0,0", GETRF_OFFLOAD_MIN="0")
                self.assertIn(logged, result.err)
        for tester in ("dgesvx", "dsgesv_gpu"):
            self.assertIn("singular: info 2", self.passes(f"{tester} -n 9 -c --matrix ones", 1).out)
            run(f"{tester} -n 50 --tol 0.01", 1)
            self.refuses(f"{tester} --version 2", "no --version 2")

    def test_gesvx_mends_bad_scaling(self) -> None:
        # Partial pivoting takes the first row for its size alone, and loses the first unknown.
        path = self.file("%%MatrixMarket matrix array real general\n2 2\n2\n1\n2e20\n1\n")
        result = run(f"dgesvx_gpu --file {path} -c -l --det --csv")
        (row,) = records(result)
        self.assertEqual(row["log10_det"], "20.301030", result)
        self.assertLess(float(row["forward_error"]), float(row["ferr"]))
        self.assertLess(max(float(row["ferr"]), float(row["berr"])), 1e-14)
        self.assertGreater(min(float(row["rcond"]), float(row["reciprocal_growth"])), 0.1)
        self.assertRegex(result.err, r"LAPACK: rcond .*, ferr .*\n% plain gesv: .* \d\.\d\de(-0[0-3]|\+)")
        hopeless = self.passes("sgesvx -n 60 --matrix svd_geo --cond 1e12", 1)
        self.assertIn("singular to working precision", hopeless.out)

    def test_mixed_precision_prints_iter(self) -> None:
        steps = {"rand": range(1, 31), "identity --nrhs 0": [0], "rand_ofl": [-2], "svd_geo --cond 1e15": [-31]}
        for kind, expected in steps.items():
            (row,) = records(run(f"dsgesv_gpu -n 200 -c --csv --matrix {kind}"))
            self.assertEqual(row["status"], "ok", kind)
            self.assertIn(int(row["iter"]), expected, kind)
        result = self.passes("zcgesv -n 30 -l --matrix rand_ofl --det --breakdown --ngpu 2", 1)
        self.assertIn("LAPACK: iter -2", result.out)
        self.assertIn("without effect here: --breakdown --det --ngpu 2", result.out)

    def test_every_version_calls_its_routine(self) -> None:
        calls = {
            "sgetrf": "sgetrf m=",
            "zgetrf --ngpu 2": "zgetrf_m ",
            "dgetrf --version 2": "dgetrf_nopiv ",
            "cgetrf_gpu --version 2": "cgetrf_nopiv_gpu ",
            "zgetrf_gpu --version 3": "zgetrf_native ",
            "sgetrf_gpu --version 4": "panel=cpu",
            "dgetrf_mgpu --ngpu 2 --panel lapack": "panel=lapack",
            "dgetrf_gpu --version 5": "dgetrf_async ",
            "cgetrf_mgpu --ngpu 3 --nb 16": "cgetrf_mgpu ngpu=3",
            "dgetrf_gpu --math integer --nb 64": "integer=1.00",
            "dgesv --nrhs 5 --pinned": "dgesv ",
            "cgesv --version 2": "cgetrs ",
            "zgesv_gpu --nrhs 40 -l": "zgesv_gpu ",
            "sgesv_gpu --version 5": "sgetrs_async ",
        }
        for command, logged in calls.items():
            with self.subTest(command):
                sizes = "-n 0 -n 1 -n 130 -n 70,33 -n 33,70"
                result = self.passes(f"{command} {sizes} -c -v", 5, GETRF_DEVICES="0,0,0", GETRF_OFFLOAD_MIN="0")
                self.assertIn(logged, result.err)


class HostBackEnd(Case):
    def test_the_header_and_the_rows(self) -> None:
        result = self.passes("dgetrf_gpu -n 100,60 -c -l", 1)
        for part in (
            "libgetrf 0.",
            "-bit integers",
            "BLAS: ",
            "kernel ",
            "threads",
            "driver",
            "host back end",
            "time: ",
        ):
            self.assertIn(part, result.out)
        self.assertNotIn("GPU", result.out)
        m, n, cpu_rate, _, rate, _, error, _ = result.rows[0]
        self.assertEqual((m, n), ("100", "60"))
        self.assertGreater(min(float(cpu_rate), float(rate), float(error)), 0)

    def test_the_componentwise_check(self) -> None:
        result = self.passes("zgetrf_gpu -n 150 -n 90,40 --matrix helmholtz1 --math integer --nb 32 --componentwise", 2)
        self.assertIn("max|PA-LU|/(|L||U|)", result.out)
        for tester, kind in (("zgetrf_gpu", "complexstep"), ("cgetrf_gpu", "damped")):
            self.passes(f"{tester} -n 150 --matrix {kind} --math native --nb 32 --componentwise", 1)
        self.refuses("dgetrf --math fast", "--math must be")

    def test_csv_has_the_rate_of_the_formula(self) -> None:
        (row,) = csv.DictReader(run("dgetrf -n 100,60 -c2 --csv").out.splitlines())
        flops = float(row["host_gflops"]) * float(row["host_seconds"]) * 1e9
        self.assertAlmostEqual(flops / (100 * 60**2 - 60**3 / 3 - 60**2 / 2 + 5 * 60 / 6), 1, places=4)
        self.assertEqual((row["cpu_gflops"], row["status"]), ("", "ok"))
        path = self.file("")
        self.passes(f"dgesv_gpu -n 9 --breakdown --csv {path}", 1)
        self.assertIn("factor_seconds,solve_seconds", path.read_text())

    def test_magma_command_lines(self) -> None:
        result = self.passes("dgetrf -N 20,10 --range 30:10:-10,5:50:5 --niter 2 --check2 --nowarmup --lapack", 8)
        self.assertEqual([row[:2] for row in result.rows[::2]], [["20", "10"], ["30", "5"], ["20", "10"], ["10", "15"]])
        idle = "--nthread 4 --nrhs 2 -L -NN -JV --nomagma"
        self.assertIn("--nthread 4", self.passes(f"zgetrf_gpu -n 9 -c --dev 0 --align 1 --tol 50 {idle}", 1).out)
        self.passes("sgetrf_mgpu -n 50 -c --ngpu -1 --version 2 --warmup", 1)
        self.assertEqual(self.passes("dgesv -n 5,8", 1).rows[0][:2], ["8", "8"])
        self.assertEqual(run("dgetrf -n 9 -c --nocheck").rows[0][-1], "---")
        self.assertIn("1088:10304:1024", run("dgetrf --help").out)

    def test_every_matrix_kind(self) -> None:
        kinds = "rands randn zero ones identity jordan kronecker diag svd svd_arith diag_logrand svd_cluster0_ufl"
        for kind in [*kinds.split(), "rand_dominant_ofl"]:
            self.passes(f"cgetrf_gpu -n 40 -n 50,20 -c2 --matrix {kind}", 2)
        self.assertEqual(self.passes("dgetrf -n 11 -c --det --matrix svd_geo --cond 100", 1).rows[0][-3], "-11.000000")

    def test_checksums_agree_where_the_bits_do(self) -> None:
        def checksum(command: str, reproducible: str = "1") -> str:
            variables = {"GETRF_REPRODUCIBLE": reproducible, "GETRF_DEVICES": "0,0,0"}
            return self.passes(f"{command} -n 200 -c --checksum", 1, **variables).rows[0][-3]

        factors = checksum("dgetrf_gpu")
        self.assertEqual({checksum("dgetrf --ngpu 2"), checksum("dgetrf_mgpu --ngpu 3 --align 7")}, {factors})
        self.assertNotIn(factors, {checksum("dgetrf_gpu --matrix randn"), checksum("dgesv")})
        # The BLAS sums in another order, so this differs by rounding alone.
        self.assertNotEqual(factors, checksum("dgetrf_gpu", "0"))

    def test_a_singular_matrix_has_not_failed(self) -> None:
        for tester in ("dgetrf", "dgesv_gpu"):
            self.assertIn("singular: info 2", self.passes(f"{tester} -n 9 -c --matrix ones", 1).out)

    def test_a_failed_check_sets_the_status(self) -> None:
        result = run("dgetrf -n 50 -n 1 -c --tol 0.001", 1)
        self.assertEqual((result.rows[0][-1], len(result.rows)), ("failed", 2))

    def test_a_failed_call_prints_its_error_and_no_rate(self) -> None:
        result = run("dgetrf -n 300", 1, GETRF_MAX_DEVICE_MEMORY="1K", GETRF_OFFLOAD_MIN="0")
        self.assertEqual(result.rows, [["300", "300", *["---"] * 5, "failed"]])
        self.assertIn("GETRF_MAX_DEVICE_MEMORY", result.out)

    def test_a_compressed_file_at_the_limits_of_single_precision(self) -> None:
        path = self.file("")
        packed = gzip.compress(b"%%MatrixMarket matrix array real general\n2 2\n3.4028235e+38\n0\n1e-50\n1\n")
        path.write_bytes(packed)
        single = self.passes(f"sgetrf --file {path} -c --det", 1)
        self.assertIn("38.531839", single.rows[0])
        self.assertIn("1 of its entries underflowed", single.out)
        self.assertNotIn("underflowed", self.passes(f"dgetrf --file {path} -c", 1).out)
        path.write_bytes(packed[:-4])
        self.refuses(f"dgetrf --file {path}", "unexpected end of file")

    def test_files(self) -> None:
        real = self.file("%%MatrixMarket matrix coordinate real symmetric\r\n2 2 2\r\n1 1 1\r\n2 1 1D2\r\n")
        for command in ("dgetrf_gpu --panel cpu", "cgetrf_gpu --panel gpu", "zgesv"):
            self.assertEqual(self.passes(f"{command} --file {real} -c --det", 1).rows[0][-3], "4.000000")
        wide = self.file("%%MatrixMarket matrix array complex general\n1 2\n1 0\n0 1\n")
        self.passes(f"zgetrf --file {wide} --file {real} -c", 2)
        self.refuses(f"dgetrf --file {wide}", "line 1: the matrix is complex")
        self.refuses(f"zgesv --file {wide}", "needs a square matrix")
        huge = self.file("%%MatrixMarket matrix coordinate real general\n9000000 9000000 1\n1 1 1\n")
        self.refuses(f"dgetrf --file {huge}", "line 2: a 9000000 x 9000000 matrix is too large")
        self.refuses(f"dgetrf --file {real}.absent", "cannot open")

    def test_nonsense_is_refused_before_any_work(self) -> None:
        causes = {
            "-n 10 -n 9000000": "too large",
            "-n 9223372036854775807": "too large",
            "-n 1:2000000000:1": "at most 10000 sizes",
            "-n 9000 --nrhs 2000000000": "too large",
            "--matrix rand_geo": "takes the suffixes",
            "--version 6": "no --version 6",
            "--version 3 --panel cpu": "contradicts",
            "--dev 9": "past the last",
            "--cusolver": "needs the CUDA back end",
            "--cond 0.5": "--cond",
            "--unknown": "--unknown",
        }
        for flags, cause in causes.items():
            self.refuses(f"dgesv_gpu {flags}", cause)
        self.refuses("dgetrf_mgpu --ngpu 3", "more than the 2", GETRF_DEVICES="0,0")
        self.refuses("dgetrf", "GETRF_NB", GETRF_NB="wide")

    def test_breakdown_times_a_first_call(self) -> None:
        result = self.passes("zgetrf -n 50 -c --breakdown", 1)
        self.assertRegex(result.out, r"libgetrf's first call .*: [0-9.]+ sec")
        self.assertEqual(len(result.rows[0]), 11)

    def test_diagnose(self) -> None:
        result = run("dgetrf --diagnose", OMP_NUM_THREADS=str((os.cpu_count() or 1) + 1))
        for part in ("CPU: ", "environment: GETRF_BACKEND=host", "warning: more threads than cores", "back end: ok"):
            self.assertIn(part, result.out)
        result = run("dgetrf --diagnose", 1, GETRF_PANEL="both")
        self.assertIn("GETRF_PANEL must be", result.out)


class Cuda(Anywhere):
    @classmethod
    def setUpClass(cls) -> None:
        if "host back end" in run("dgetrf -n 0", GETRF_BACKEND="auto").out:
            if os.environ.get("GETRF_REQUIRE_GPU", "") not in ("", "0"):
                raise AssertionError("there is no GPU, and GETRF_REQUIRE_GPU asks for one")
            raise unittest.SkipTest("there is no GPU")

    def test_cusolver_is_timed_beside_the_library(self) -> None:
        for command in ("zgetrf -c2", "dgesv_gpu --nrhs 3", "sgesv_gpu --version 2"):
            result = run(f"{command} -n 500 --cusolver --breakdown --csv")
            (row,) = csv.DictReader(result.out.splitlines())
            self.assertEqual(row["status"], "ok", result)
            ratio = float(row["cusolver_seconds"]) / float(row["gpu_seconds"])
            self.assertAlmostEqual(float(row["ratio"]), ratio, delta=0.01)
            self.assertEqual("cuSOLVER's first call" in result.err, "_gpu" not in command)


class PlotScript(Case):
    def tables(self, *rows: str, status: int = 0) -> Run:
        header = "type,m,n,lda,variant,devices,nb,ms,cusolver_ms,tflops,gemm_tflops,status,device"
        script = Path(__file__).parents[3] / "scripts/plot_benchmark.py"
        path = self.file("\n".join([header, *rows]))
        return run_program([sys.executable, str(script), str(path)], status)

    def test_rows_become_tables(self) -> None:
        result = self.tables("z,9,9,9,pinned,1,,2,,1,,ok,card", "d,64,64,64,default,1,,20,50,10,40,ok,card")
        self.assertIn("| d | 64 | 20.0 | 50.0 | 2.50 | 10.0 | 25% |\n\n### Host", result.out)
        self.assertIn("| z | 9 | pinned | 2.00 | 1.00 |\n", result.out)

    def test_a_failed_row_is_refused(self) -> None:
        result = self.tables("d,64,64,64,default,1,,,50,,40,failed,card", status=1)
        self.assertEqual(result.out, "")
        self.assertIn("line 2: this case failed", result.err)


if __name__ == "__main__":
    outcome = unittest.main(exit=False).result
    sys.exit(1 if not outcome.wasSuccessful() else SKIP_STATUS if outcome.skipped else 0)
