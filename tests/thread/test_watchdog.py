"""Hangs, the deadline and signals: the run ends, says where it was, and keeps what had finished."""
import signal
import subprocess
import time

import harness
from io_faults import planted

# The first case makes five calls; the second then hangs in its warm-up.
RUN = ("gemm", "-b", "cpu", "--size", "8,9,10", "--blas", harness.PLAIN_BLAS, *harness.QUICK)
HANG = {"BLAS_FAULT": "hang", "BLAS_FAULT_FROM": "6", "BLAS_LOG": "log"}
# The first case must end within these limits. It measures the CPU's peak, which takes a tenth of a
# second on hardware and about two seconds under qemu.
HANG_TIMEOUT = ("--hang-timeout", "8s" if harness.EMULATOR else "2s")
DEADLINE = ("--deadline", "12s" if harness.EMULATOR else "3s")


class Watchdog(harness.Case):
    def assert_cut_short(self, record, cause):
        first, second, third = record["results"]
        self.assertEqual(record["verdict"], "incomplete")
        self.assert_measured(first)
        self.assertEqual([(r["status"], r["rate"]) for r in (second, third)], [("error", None)] * 2)
        for part in cause, "cpu", "warming up":
            self.assertIn(part, second["reason"])
        self.assertIn("not started", third["reason"])

    def test_hung_call(self):
        self.assert_cut_short(self.record(*RUN, *HANG_TIMEOUT, env=HANG, code=4), "hung")

    def test_setting_the_date_back_does_not_put_the_watchdog_to_sleep(self):
        record = self.record(*RUN, *HANG_TIMEOUT, code=4, timeout=30,
                             env={**HANG, **planted("date_set_back")})
        self.assert_cut_short(record, "hung")

    def test_gaps_in_the_watching_do_not_hide_a_hang(self):
        process = self.start(*RUN, "--hang-timeout", "1500ms", env=HANG)
        for _ in range(15):
            try:
                self.assertEqual(process.wait(1.2), 4)
                return
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGSTOP)
                time.sleep(2.1)
                process.send_signal(signal.SIGCONT)
        self.fail("the hang was never noticed")

    def test_deadline(self):
        self.assert_cut_short(self.record(*RUN, *DEADLINE, env=HANG, code=4), "deadline")

    def test_deadline_ends_healthy_sampling_without_a_rate(self):
        [result] = self.results("gemm", "-b", "cpu", "--size", 8, "--min-time-ms", 1e9,
                                "--deadline", "300ms", code=4)
        self.assertEqual((result["rate"], result["verified"]), (None, False))

    def test_signals_save_the_finished_results(self):
        log = self.folder / "log"
        for number in signal.SIGINT, signal.SIGTERM:
            log.write_text("")
            process = self.start(*RUN, "--save", "run.json", env=HANG)
            self.wait_until(lambda: len(log.read_text().split()) == 6)
            process.send_signal(number)
            self.assertEqual(process.wait(30), 128 + number)
            self.assert_cut_short(self.load((self.folder / "run.json").read_text()),
                                  f"signal {int(number)}")


if __name__ == "__main__":
    harness.main()
