"""A redirected burn logs its progress. The test takes a minute, so it has a file of its own."""
import harness
from gemm.burn.burns import GPU, slow


@harness.needs_sim
class RedirectedBurn(harness.Case):
    def test_it_starts_with_a_line_and_each_gpu_gets_one_after_a_minute(self):
        process = self.start(*GPU, "--duration", "1h", sim=slow({}, {}, pace=1))
        self.assertRegex(process.stderr.readline(),
                         r"Z burn started on 2 devices; (1:00:00|0:59:\d\d) left\n")
        for device in "cuda:0", "cuda:1":
            self.assertRegex(process.stderr.readline(),
                             rf"T\d\d:\d\d:\d\dZ {device} +ok .*outputs match; 0:5\d:\d\d left\n")


if __name__ == "__main__":
    harness.main()
