"""Sensors, health counters and causes in the Prometheus feed."""
import re

import harness
from report import records
from report.records import finding, gemm, run

CHECK = ("check", "--size", "64", "--dtype", "f16", "--fill", "0", *harness.QUICK)


class Readings(records.Case):
    def values(self, text, name, device="cuda:0"):
        """Maps the labels that follow `command` to the value, for one device."""
        series = [line.rpartition(" ")[0] for line in text.splitlines() if line[0] != "#"]
        self.assertEqual(len(series), len(set(series)), "a series is repeated")
        pattern = rf'(?m)^gemmbench_{name}{{.*device="{device}".*command="check",?(.*)}} (.*)$'
        return {labels.replace('"', ""): float(value)
                for labels, value in re.findall(pattern, text)}

    def feed(self, *gpus, code):
        return self.gemmbench(*CHECK, "--output", "prom", sim={"gpus": gpus}, code=code).stdout

    @harness.needs_sim
    def test_each_reading_is_that_of_its_own_gpu(self):
        text = self.feed({"temperature_c": 71, "memory_temperature_c": 77, "power_w": 333,
                          "power_limit_w": 350, "ecc_corrected": 5, "ecc_uncorrected": 2,
                          "remapped_corrected": 3, "remapped_uncorrected": 4,
                          "remap_pending": True},
                         {"throttle": ["power_brake"], "remap_failed": True}, code=1)
        for name, expected in {
                "temperature_celsius": {"": 71}, "memory_temperature_celsius": {"": 77},
                "power_watts": {"": 333}, "power_limit_watts": {"": 350}, "ecc_enabled": {"": 1},
                "ecc_errors_total": {"type=corrected": 5, "type=uncorrected": 2},
                "remapped_rows_total": {"type=corrected": 3, "type=uncorrected": 4},
                "remap_pending": {"": 1}, "remap_failed": {"": 0},
                "sram_threshold_exceeded": {"": 0}, "retired_pages_total": {}}.items():
            self.assertEqual(self.values(text, name), expected, name)
        self.assertEqual(set(self.values(text, "throttled_ratio").values()), {0})
        self.assertEqual(self.values(text, "throttled_ratio", "cuda:1")["reason=power_brake"], 1)
        self.assertLessEqual({"cause=power_brake", "cause=remap"},
                             self.values(text, "finding_causes", "cuda:1").keys())
        self.assertIn("# TYPE gemmbench_ecc_errors_total counter\n", text)

    @harness.needs_sim
    def test_an_older_gpu_retires_pages(self):
        text = self.feed({"cc": 70, "retired_pages": 4}, code=0)
        self.assertEqual(self.values(text, "retired_pages_total"), {"": 4})
        self.assertEqual(self.values(text, "retirement_pending"), {"": 0})
        self.assertNotIn("remap", text)

    @harness.needs_sim
    def test_what_could_not_be_read_has_no_series(self):
        text = self.gemmbench(*CHECK, "--output", "prom",
                              sim={"gpus": [{}], "nvml_init_error": 9}).stdout
        self.assertNotRegex(text, "celsius|watts|throttled|ecc_|remap|retire|sram|nan")
        self.assertIn('cause="health_unread"', text)

    def test_every_attempt_counts_and_unread_samples_do_not(self):
        hot = {"samples": 10, "temperature_c": 91, "throttle_samples": {"sw_thermal": 10}}
        cool = {"samples": 30, "temperature_c": 60, "throttle_samples": {}}
        text = self.show("prom", run([
            gemm(sensors=cool, details={"first_attempt": {"sensors": hot}}),
            gemm(dtype="f32", sensors={"samples": 60, "throttle_samples": None})]))
        self.assertEqual(self.values(text, "temperature_celsius"), {"": 91})
        self.assertEqual(self.values(text, "throttled_ratio")["reason=sw_thermal"], 0.25)
        self.assertEqual(self.values(text, "power_watts"), {})

    def test_an_older_run_lends_no_reading_and_no_cause(self):
        older = run([gemm(sensors={"temperature_c": 91})], findings=[finding(cause="heat")])
        text = self.show("prom", older, run([gemm()], started="2026-02-01T00:00:00Z"))
        self.assertNotRegex(text, "celsius|heat")

    def test_causes_leave_the_released_count_of_findings_alone(self):
        text = self.show("prom", run([gemm()], findings=[
            finding(cause="heat"), finding(cause="heat"), finding(),
            finding(cause="slow_pair", peer="n2")]))
        self.assertEqual(self.values(text, "findings"), {"": 4})
        self.assertEqual(self.values(text, "finding_causes"),
                         {"cause=heat": 2, "cause=slow": 1, "cause=slow_pair,peer=n2": 1})


if __name__ == "__main__":
    harness.main()
