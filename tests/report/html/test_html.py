"""The HTML report: as text, and at work in headless Chromium."""
import html
import json
import re

import harness
from report import browser, records

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><!--&amp;"

# Runs after the report's own scripts, as a reader would, and leaves what it saw in the page.
PROBE = """<script>
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const box = all('h2').find(h => h.textContent.startsWith('copy')).nextElementSibling
  .nextElementSibling;
const head = title => all('th', box).find(th => th.textContent === title);
const column = title => all('tbody tr', box).map(tr => tr.cells[head(title).cellIndex].textContent);
const seen = {title: document.title, images: all('img').length, undrawn: all('.undrawn').length,
              rows: column('path').length, captions: all('figcaption').map(c => c.textContent),
              broken: document.getElementById('pictures').innerHTML.includes('NaN'),
              drawn: Object.fromEntries(all('section').map(s => [s.id, all('svg', s).length])),
              marked: all('#groups p.bad').map(p => p.textContent),
              cells: all('#heat rect').length};
head('median').click();
seen.rising = column('median');
head('median').click();
seen.falling = column('median');
const filter = box.querySelector('input');
filter.value = 'PAGEABLE 256 cuda:7';
filter.dispatchEvent(new Event('input'));
seen.filtered = column('path');
document.body.textContent = 'SEEN' + JSON.stringify(seen) + 'SEEN';
</script>"""


class Html(records.Case):
    def test_it_stands_alone_with_the_verdict_and_findings_first(self):
        record = records.node("n1", 2)
        record["results"] += [records.rejected(records.gemm(), "error", "it hung"),
                              records.gemm(warnings=["too noisy"])]
        page = self.show("html", record, code=1)
        self.assertNotRegex(page, r"https?:|\b(src|href)=|url\(|@import")
        parts = ["verdict: fail", "15% below its siblings</td>", "it hung", "too noisy",
                 'id="pictures"', "<h2>gemm", "GPU-n1-2"]
        self.assertEqual(sorted(parts, key=page.index), parts)

    def test_text_cannot_become_markup(self):
        page = self.show("html", *[records.hostile(MARKUP)] * 30)
        self.assertIn(html.escape(MARKUP).replace("&#x27;", "'"), page)
        self.assertNotRegex(page, "<img|<!--")

    def test_direction_marks_survive_nowhere(self):
        text = "a\u202eb\u2066c\x85d\x1be"
        for i, record in enumerate([records.hostile(text), records.node(text), records.node("n2")]):
            records.save(self.folder / f"runs/{text}{i}.json", record)
        for command in "compare", "report":
            for form in "html", "md", "table", "csv", "prom":
                page = self.gemmbench(command, "runs", "--output", form, code=None).stdout
                self.assertIn("a?b?c?d?e", page)
                self.assertNotRegex(page, r"(?i)[\u202e\u2066\x85\x1b]|\\u(202e|001b)")

    def in_chromium(self, page):
        seen = re.search(r"<body>SEEN(.*)SEEN", browser.dom_of(self.folder, page + PROBE))
        return json.loads(html.unescape(seen[1]))

    @browser.needs_chromium
    def test_pictures_are_drawn_and_tables_sort_and_filter(self):
        group = {"title": "a fleet", "unit": "GB/s", "median": 100, "warn_below": 95,
                 "fail_below": 90, "members": [["n7", "cuda:0", 100, None],
                                               ["n7", "cuda:1", 80, "fail"]]}
        comparison = records.run([], gpus=0, details={"groups": [group]})
        seen = self.in_chromium(self.show("html", records.everything(8), records.hostile(MARKUP),
                                          comparison))
        self.assertEqual([seen[key] for key in ("title", "images", "undrawn", "broken")],
                         ["gemmbench: fail", 0, 0, False])
        self.assertEqual(seen["drawn"], {"groups": 15, "heat": 1, "sweeps": 2, "matrices": 1,
                                         "histories": 4, "rooflines": 1})
        self.assertIn("n7 cuda:1 \u221220.0%", seen["marked"])
        self.assertIn("node001 cuda:5 \u221218.0%", seen["marked"])
        self.assertEqual(seen["cells"], 8 + 2 + 2)
        self.assertTrue(any(MARKUP in caption for caption in seen["captions"]))
        self.assertEqual(seen["rows"], 100)
        self.assertEqual((seen["rising"][0], seen["falling"][0]), ("8.05 us", "19.2 ms"))
        self.assertEqual(seen["filtered"], ["cpu -> cuda:7"])


if __name__ == "__main__":
    harness.main()
