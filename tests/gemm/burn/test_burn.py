"""burn: every output is compared, and its figures are labelled for what they are."""
import signal

import harness
from gemm.burn.burns import CPU, GPU, metric, slow
from harness import PLAIN_BLAS


class OnTheCpu(harness.Case):
    def test_healthy(self):
        [result] = self.results("burn", "-b", "cpu", "--size", 200, "--duration", "300ms")
        self.assert_measured(result)
        self.assertEqual(result["params"]["regime"], "burst")
        self.assertIsNone(metric(result, "sustained"))
        self.assertEqual(result["details"]["outputs_checked"], result["iterations"])
        self.assertEqual(len({len(series["values"]) for series in result["series"].values()}), 1)

    def test_duration_shorter_than_a_product_still_verifies_one(self):
        [result] = self.results(*CPU, "--duration", "1ns")
        self.assert_measured(result)
        self.assertEqual(result["details"]["outputs_checked"], 1)

    def test_a_count_of_products_in_place_of_a_duration(self):
        [result] = self.results(*CPU, "--iterations", 7)
        self.assertEqual((result["iterations"], result["details"]["outputs_checked"]), (7, 7))

    def test_one_bad_product_is_caught_with_its_place(self):
        for fault, place in ("bit", (10, 5)), ("unwritten", (0, 0)):
            # Two products come before the first that is compared: the exact one and the reference.
            env = {"BLAS_FAULT": fault, "BLAS_FAULT_FROM": "52", "BLAS_FAULT_TO": "52"}
            [result] = self.results(*CPU, "--blas", PLAIN_BLAS, "--duration", 10, env=env, code=3)
            found = result["details"]["mismatch"]
            self.assertEqual((found["output"], found["row"], found["column"]), (50, *place))
            self.assertIn(found["time"], result["reason"])
            self.assertEqual("never written" in result["reason"], fault == "unwritten")
            self.assertIsNone(result["rate"])

    def test_products_that_are_all_wrong_alike_do_not_pass(self):
        self.gemmbench(*CPU, "--blas", PLAIN_BLAS, "--duration", "1ms", code=3,
                       env={"BLAS_FAULT": "element", "BLAS_FAULT_FROM": "2"})

    def test_killed_burn_leaves_an_incomplete_file_with_its_series(self):
        saved = self.folder / "burn.json"

        def saved_with_series():
            record = saved.exists() and self.load(saved.read_text())
            return record and any(each["series"] for each in record["results"]) and record

        process = self.start(*CPU, "--blas", PLAIN_BLAS, "--duration", "1h", "--save", saved,
                             env={"BLAS_FAULT": "slow"})
        self.wait_until(saved_with_series, timeout=30)
        process.send_signal(signal.SIGKILL)
        process.wait()
        record = saved_with_series()
        self.assertEqual((record["verdict"], record["results"][0]["rate"]), ("incomplete", None))


@harness.needs_gpu
class OnAnyGpu(harness.Case):
    def test_healthy(self):
        for result in self.results(*GPU, "--duration", "100ms", sim=harness.ANY_GPU):
            self.assert_measured(result)


@harness.needs_sim
class OnSimulatedGpus(harness.Case):
    def test_one_flipped_bit_on_one_gpu(self):
        for index in 500, 33 * 31 - 1:  # the last element lies past the last whole 16 bytes
            bad = {"corrupt": "bit", "corrupt_product": 200, "corrupt_index": index}
            record = self.record(*GPU, "--duration", "5s", sim=slow({}, bad, {}), code=3)
            self.assertEqual([r["status"] for r in record["results"]], ["ok", "wrong", "ok"])
            found = record["results"][1]["details"]["mismatch"]
            self.assertEqual((found["row"], found["column"], found["differing_bytes"]),
                             (index // 31, index % 31, 1))
            self.assertEqual([f["device"] for f in record["findings"] if f["kind"] == "wrong"],
                             ["cuda:1"])

    def test_output_left_unwritten_after_the_ring_has_wrapped(self):
        sim = slow({"corrupt": "unwritten", "corrupt_product": 400})
        [result] = self.results(*GPU, sim=sim, code=3)
        self.assertLess(result["details"]["filled_bytes"], 200 * 33 * 31 * 2)
        self.assertIn("never written", result["reason"])

    def test_comparison_that_stops_running_is_no_pass(self):
        change = {"at_product": 400, "kernel_fault": "nothing", "kernel_fault_in": "compare"}
        [result] = self.results(*GPU, sim=slow({"changes": [change]}), code=3)
        self.assertIn("did not run", result["reason"])

    def test_fills_its_share_of_the_free_memory(self):
        sim = {"gpus": [{"memory_mib": 96, "used_mib": 16}]}
        [result] = self.results(*GPU, "--duration", "1ms", "--fill", "50%", sim=sim)
        # Others hold 16 MiB, and cuBLASLt's workspace takes 32.
        self.assertAlmostEqual(result["details"]["filled_bytes"] / 2 ** 20, 24, delta=1)

    def test_faults_that_the_outputs_do_not_show(self):
        late_error = {"changes": [{"at_product": 100, "ecc_uncorrected": 1, "xid": 48}]}
        sim = slow({}, {"speed": 0.85}, {}, late_error, {"throttle": ["power_brake"]}, {})
        record = self.record(*GPU, "--duration", "3s", sim=sim, code=1)
        failed = {(f["device"], f["kind"], f.get("cause"))
                  for f in record["findings"] if f["severity"] == "fail"}
        self.assertEqual({device for device, _, _ in failed}, {"cuda:1", "cuda:3", "cuda:4"})
        self.assertLessEqual({("cuda:1", "slow"), ("cuda:3", "health")}, {f[:2] for f in failed})
        self.assertIn(("cuda:4", "slow", "power_brake"), failed)
        self.assertEqual(metric(record["results"][0], "throttled"), 0)

    def test_hung_gpu_is_named_and_the_other_finishes(self):
        sim = slow({}, {"changes": [{"at_product": 100, "hang": True}]})
        good, hung = self.results(*GPU, "--duration", 3, "--hang-timeout", 2, sim=sim, code=4)
        self.assert_measured(good)
        self.assertRegex(hung["reason"], "cuda:1 hung.* while (warming up|timing) burn")

    def test_burst_is_not_sold_as_sustained(self):
        change = {"at_second": 2, "throttle": ["power_cap"], "clock_mhz": 17}
        [result] = self.results(*GPU, sim=slow({"changes": [change]}))
        self.assertEqual(result["params"]["regime"], "sustained")
        self.assertEqual(metric(result, "sustained"), result["rate"]["median"])
        self.assertAlmostEqual(metric(result, "sustained") / metric(result, "burst"), 0.85, 2)
        self.assertAlmostEqual(metric(result, "worst_window") / metric(result, "burst"), 0.85, 2)
        self.assertAlmostEqual(result["series"]["time"]["values"][-1], 60, delta=2)


if __name__ == "__main__":
    harness.main()
