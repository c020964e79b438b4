"""The report of a scan, on made-up files. No figure here is a measurement."""
import html
import json
import re

import harness
from report import browser, records

PROBE = """<script>
const texts = selector => [...document.querySelectorAll(selector)].map(e => e.textContent);
document.body.textContent = 'SEEN' + JSON.stringify({
  undrawn: texts('.undrawn'), images: texts('img').length, cells: texts('#links rect').length,
  labels: texts('#links text'), hosts: texts('#heat rect').length}) + 'SEEN';
</script>"""


def scan(count, slow, rails=1, name="gpu-node-{:04}"):
    """Each host meets its two neighbours on each rail, and `slow` has half the rate on the last."""
    hosts = [name.format(number) for number in range(count)]
    links, groups = [], []
    for rail in range(rails):
        rates = [24 if host == slow and rail == rails - 1 else 48 for host in range(count)]
        links.append({"rail": rail, "usual": 48, "pairs": [
            [host - 1, host, 1 + host % 2, min(rates[host - 1:host + 1])]
            for host in range(1, count)]})
        groups.append({"title": f"rail {rail}", "unit": "GB/s", "median": 48, "warn_below": None,
                       "fail_below": 41, "members": [
                           [host, f"rail {rail}", rate, "fail" if rate < 48 else None]
                           for host, rate in zip(hosts, rates)]})
    return records.run([records.gemm()], hosts[0], verdict="fail",
                       findings=[records.finding(hosts[slow], None, rank=slow)],
                       details={"subcommand": "scan", "job_hosts": hosts, "groups": groups,
                                "links": {"hosts": hosts, "rails": links}})


class Links(records.Case):
    def test_thousands_of_hosts_fit_a_screen_with_the_worst_pairs_on_it(self):
        lines = self.show("table", scan(4096, 3000, rails=8), code=1).splitlines()
        self.assertLess(len(lines), 40)
        self.assertLessEqual(max(map(len, lines)), 100)
        self.assertRegex("\n".join(lines[:5]), "verdict: fail.*\n(.*\n)?exclude: gpu-node-3000")
        row, = [line for line in lines if re.match(r"  #\d+ gpu-node-3000", line)]
        self.assertEqual(re.findall(r" (\d+\.\d+)", row), ["24.0", "24.0"])

    def test_a_repeated_pair_shows_its_best_rate_unless_it_was_wrong(self):
        record = scan(3, 2, name="n{}")
        record["details"]["links"]["rails"][0]["pairs"] += [[0, 1, 3, 12], [1, 2, 3, None],
                                                            [1, 2, 4, 48]]
        self.assertRegex(self.show("table", record, code=1), r"\n  n1 +48.0 +- +WRONG\n")

    def test_a_damaged_list_of_pairs_is_left_out(self):
        pairs = [[0, 9, 1, 1], [-1, 1], "x", [0, 1]]
        for links in ({"hosts": ["a", 7], "rails": [{"pairs": pairs}]},
                      {"hosts": 3, "rails": [1, {"pairs": [[0, 1, 1, 1]]}]}, {"rails": "x"}):
            record = scan(3, 2)
            record["details"]["links"] = links
            for form in "table", "html":
                self.assertIn("exclude: gpu-node-0002", self.show(form, record, code=1))

    @browser.needs_chromium
    def test_the_heat_maps_are_drawn_for_thousands_of_hosts(self):
        record = scan(4096, 3000, rails=2, name="{:04}</script><img src=x>")
        dom = browser.dom_of(self.folder, self.show("html", record, code=1) + PROBE)
        seen = json.loads(html.unescape(re.search("<body>SEEN(.*)SEEN", dom)[1]))
        self.assertEqual((seen["undrawn"], seen["images"], seen["cells"]), ([], 0, 2 * 16 * 16))
        self.assertEqual(seen["labels"].count("24"), 4)
        self.assertEqual(seen["hosts"], 2 * (4096 + 64))


if __name__ == "__main__":
    harness.main()
