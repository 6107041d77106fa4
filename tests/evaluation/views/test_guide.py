import re
import subprocess
from html import unescape


def test_the_curl_steps_say_what_happened_and_a_refusal_changes_no_file(live_site, tmp_path):
    section = live_site.http.get("/en/certification").text.partition('id="curl"')[2].partition("</section>")[0]
    start, answer, submit = map(unescape, re.findall(r"<pre><code>(.*?)</code>", section, re.DOTALL))

    def run(step):
        return subprocess.run(["sh", "-c", step], cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    assert "attempt.json" in run(start)
    run(answer)
    assert live_site.http.get(run(submit).strip()).status_code == 200
    saved = {path: path.read_bytes() for path in tmp_path.glob("*.json")}
    assert '"error":"attempt_' in run(submit)
    assert "operator.email" in run(start.replace("you@example.org", "nobody"))
    assert len(saved) == 3 and saved == {path: path.read_bytes() for path in saved}
