"""A run records as typed facts whatever a verdict or a picture depends on, so that its texts may be
reworded. test_released_files.py shows that the same facts are derived for the files of 0.1.0."""
import json

import harness
from harness import QUICK
from record.test_released_files import FILES, path_of, runs_of, saved
from report.records import save

RESULT_FACTS = "in_cache", "counts_read_and_write", "old_blas_kernel", "cublas_version"
# Texts that say nothing, and texts that release 0.1.0 took for facts.
BLAND = {"warnings": "a warning", "labels": "a label", "library": "a library",
         "work_counts": "the work", "command": ["gemmbench"]}
MISLEADING = {"warnings": "its kernel on a CPU with", "labels": "not in cache",
              "library": "cuBLASLt 1.0.0", "work_counts": "nothing is written",
              "command": ["gemmbench", "compare", "-b", "cpu"]}


def reworded(record, texts):
    results = [{**each, "library": texts["library"], "work_counts": texts["work_counts"],
                "warnings": [texts["warnings"]], "labels": [texts["labels"]]}
               for each in record["results"]]
    return {**record, "command": texts["command"], "results": results}


def facts_of(record):
    return [record["details"]["subcommand"], record["details"]["whole_host"],
            *({key: each["details"][key] for key in RESULT_FACTS if key in each["details"]}
              for each in record["results"])]


class FactsCase(harness.Case):
    def show(self, path, form):
        return self.gemmbench("report", path, "--output", form, code=None).stdout


class Rewording(FactsCase):
    def retold(self, name, texts):
        """The path of a copy of the file that has its facts, and other texts."""
        typed = self.load(self.show(path_of(name), "json"))
        return save(self.folder / f"{name}.json", reworded(typed, texts))

    def meaning(self, earlier, path):
        """What `compare` finds in the two files, and what the writers make of the second."""
        comparison = self.record("compare", earlier, path, code=None)
        findings = [[each.get(key) for key in ("verdict", "kind", "device", "cause")]
                    for each in comparison["findings"]]
        data = self.show(path, "html").partition('"rooflines":')[2]
        return (findings, [group["members"] for group in comparison["details"]["groups"]],
                json.JSONDecoder().raw_decode(data)[0],
                [line.partition(",verdict=")[0] for line in self.show(path, "prom").splitlines()
                 if line.startswith("gemmbench_verdict")])

    def test_a_file_with_facts_means_the_same_in_any_words(self):
        for name in FILES:
            if len(runs_of(saved(name))) > 1:
                continue
            names = "check-missing-gpu", name  # A later run is held against that fault.
            meant = self.meaning(*map(path_of, names))
            for texts in BLAND, MISLEADING:
                with self.subTest(name, texts=texts):
                    self.assertEqual(self.meaning(*(self.retold(each, texts) for each in names)),
                                     meant)

    def test_a_fact_that_an_old_file_states_is_kept(self):
        old = saved("gemm-old-cublas")
        old["details"]["whole_host"] = False
        old["results"][0]["details"]["cublas_version"] = 7
        old["command"] = ["gemmbench", "gemm"]
        loaded = self.load(self.show(save(self.folder / "old.json", old), "json"))
        self.assertEqual(facts_of(loaded)[1:3], [False, {"cublas_version": 7}])


class Recording(FactsCase):
    def facts(self, *args, **more):
        return facts_of(self.record(*args, **more))

    @harness.needs_sim
    def test_the_subcommand_and_whether_it_left_a_gpu_out(self):
        for words, whole in (([], True), (["-b", "cpu"], False), (["--device=cuda:0"], False),
                             (["-b", "cpu,GPU"], True), (["-b", "cpu", "-b", "all"], True)):
            self.assertEqual(self.facts("timer", "--dry-run", *words, sim={"gpus": [{}]})[:2],
                             ["timer", whole], words)
        self.assertEqual(self.facts("--dry-run", "-b", "cpu")[:2], ["", False])

    @harness.needs_sim
    def test_the_version_of_cublas(self):
        self.assertEqual(self.facts("gemm", "-b", "gpu", "--size", 64, "--dtype", "bf16", *QUICK,
                                    sim={"gpus": [{}], "cublas_version": 120604})[2:],
                         [{"cublas_version": 120604}])

    def test_what_a_rate_counts_and_that_the_data_was_in_a_cache(self):
        small = ("-b", "cpu", "--threads", 1, "--bytes", "4KiB", *QUICK)
        self.assertEqual(self.facts("kernel", *small, "--method=tuned", "--mode=batched")[2:],
                         [{"in_cache": True, "counts_read_and_write": True}])
        self.assertEqual(self.facts("copy", *small)[2], {"in_cache": True})


if __name__ == "__main__":
    harness.main()
