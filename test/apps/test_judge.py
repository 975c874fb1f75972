import csv
import json
import os
import re
import shutil
import threading

import pyarrow
import pytest
from bags import frames, write_bag
from helpers import DEMO, STACK, at, detections_at, image_at, picture, write_video
from pyarrow import parquet

from spatial_relations_ros.apps.judge import batch, kept
from spatial_relations_ros.apps.judge.episodes import episodes_in
from spatial_relations_ros.apps.judge.results import wilson_interval
from spatial_relations_ros.core.scene import fast_replace
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.io.videos import Footage
from spatial_relations_ros.ros.client import wait_until

BESIDE = [fast_replace(STACK[0], box=(500, 250, 560, 330)), STACK[1]]


def bag_of(path, objects):
    rows = [
        row
        for n in range(12)
        for row in (("/cam", at(n / 10), image_at(n / 10)), ("/boxes", at(n / 10), detections_at(n / 10, objects)))
    ]
    return write_bag(path, rows, compression="STORAGE")


@pytest.fixture
def rollouts(tmp_path):
    (folder := tmp_path / "rollouts").mkdir()
    for name, objects in (("10", STACK[1:]), ("2", BESIDE), ("1", STACK)):
        bag_of(folder / name, objects)
    return folder


@pytest.fixture
def judge(cli, tmp_path):
    def run(*arguments, status=0):
        got, run.printed, errors = cli("judge", *arguments, "--model", "boxes", "--json", tmp_path / "j", "--overwrite")
        assert got == status, errors
        content = json.loads((tmp_path / "j").read_text())
        assert content["version"] == 1
        return content["episodes"]

    return run


def outcomes(episodes):
    return [goal["outcome"] for episode in episodes for goal in episode["goals"]]


def test_each_outcome_has_its_reason_and_the_page_lists_trouble_first(judge, rollouts, tmp_path, browser):
    (tmp_path / "mine.csv").write_text("Episode;Verdict\n1;failure\n2;no\n10;yes\n", "utf-8-sig")
    flags = ("--verdicts", tmp_path / "mine.csv", "--report", tmp_path / "r.html")
    episodes = judge(rollouts, "--goal", "cup on book", *flags)
    assert [episode["source"] for episode in episodes] == [str(rollouts / name) for name in ("1", "2", "10")]
    success, failure, unknown = (episode["goals"][0] for episode in episodes)
    assert outcomes(episodes) == ["success", "failure", "unknown"]
    assert (success["reason"], 0 < success["seconds"] < 1.1, failure["seconds"]) == ("cup_1 is on book_1", True, None)
    assert "no cup was found" in unknown["reason"] and "--examples" in unknown["reason"]
    assert "33% of 3 (95% interval: 6% to 79%)" in judge.printed and "1 are false successes" in judge.printed
    browser.get((tmp_path / "r.html").as_uri())
    assert [title.text.rpartition("/")[2] for title in browser.all("h2")] == ["1", "2", "10"]
    browser.until(lambda: browser.execute_script("return document.images[0].naturalWidth"))


def test_verdicts_that_are_marked_in_the_report_are_saved_and_then_count(judge, rollouts, tmp_path, browser):
    judge(rollouts, "--goal", "cup on book", "--report", tmp_path / "r.html")
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    browser.get((tmp_path / "r.html").as_uri())
    for selector in ("button[value=success]", "#save"):
        browser.all(selector)[0].click()
    browser.until((tmp_path / "verdicts.csv").exists)
    judge(rollouts, "--goal", "cup on book", "--verdicts", tmp_path / "verdicts.csv")
    assert "2 succeeded, 1 failed and 0 unknown" in judge.printed


@pytest.mark.parametrize(
    ("sheet", "words"),
    [
        ("source,goal,verdict\n1,mug on book,failure\n", "line 2: this verdict is about 'mug on book'"),
        ('source,verdict\n"1,failure\n2,success\n', "line 2: a quote is not closed"),
        ("source,verdict\n1,yes\n1,no\n", "line 3: an earlier row"),
    ],
)
def test_no_row_of_a_sheet_is_dropped_in_silence(fails, rollouts, tmp_path, sheet, words):
    (tmp_path / "v.csv").write_text(sheet)
    assert words in fails("judge", rollouts, "--goal", "cup on book", "--verdicts", tmp_path / "v.csv")


def test_each_episode_may_have_its_own_goal_and_text_stays_text(judge, rollouts, tmp_path, monkeypatch):
    monkeypatch.chdir(rollouts)
    shutil.move("1", "=1+<b>")
    (tmp_path / "goals.csv").write_text("source,goal\n=1+<b>,not cup on book\n2,not cup on book\n2,book clear\n")
    flags = ("--goals", tmp_path / "goals.csv", "--csv", tmp_path / "o.csv", "--report", tmp_path / "r.html")
    assert outcomes(judge("=1+<b>", "2", *flags)) == ["failure", "success", "success"]
    assert list(csv.reader((tmp_path / "o.csv").read_text().splitlines()))[1][0] == "'=1+<b>"
    assert "=1+&lt;b&gt;" in (page := (tmp_path / "r.html").read_text()) and "=1+<b>" not in page


def test_a_broken_file_costs_no_other_row_and_a_second_run_redoes_only_what_changed(judge, rollouts, monkeypatch):
    (rollouts / "3.mp4").write_bytes(b"no video")
    episodes = judge(rollouts, "--goal", "cup on book", status=1)
    assert [bool(episode["error"]) for episode in episodes] == [False, False, True, False]
    judged, real = [], batch.judge
    monkeypatch.setattr(batch, "judge", lambda job: judged.append(job.episode.path.name) or real(job))
    os.utime(rollouts / "2" / "2.mcap")
    assert (judge(rollouts, "--goal", "cup on book", "--jobs", 1, status=1), judged) == (episodes, ["2", "3.mp4"])


def test_workers_and_a_dask_cluster_give_the_same(judge, rollouts, tmp_path, monkeypatch):
    from distributed import LocalCluster

    def afresh(name, *flags):
        monkeypatch.setenv("SPATIAL_RELATIONS_RESULTS", str(tmp_path / name))
        monkeypatch.chdir(tmp_path)  # A cluster's workers have their own working folder.
        return judge(rollouts.name, "--goal", "cup on book", *flags)

    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        alone = afresh("a", "--jobs", 1)
        assert alone == afresh("b", "--jobs", 2) == afresh("c", "--cluster", cluster.scheduler_address)


@pytest.mark.usefixtures("shared_towers")
def test_the_goals_words_are_all_that_a_video_needs(cli, tmp_path):
    video = write_video(tmp_path / "v.mp4", [read_photo(DEMO / "coffee.jpg")] * 20)
    status, printed, _ = cli("judge", video, "--goal", "cup on saucer", "--goal", "saucer on cup")
    assert (status, re.findall(r" (success|failure|unknown)  ", printed)) == (0, ["success", "failure"])


@pytest.mark.usefixtures("shared_towers")
def test_another_goal_asks_the_finder_nothing_and_the_kept_answers_have_a_limit(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SPATIAL_RELATIONS_RESULTS", str(tmp_path / "kept"))
    video = write_video(tmp_path / "v.mp4", [read_photo(DEMO / "coffee.jpg")] * 20)

    def answers_after(goal):
        assert cli("judge", video, "--goal", goal)[0] == 0
        return {*tmp_path.glob("kept/answers/*/*owl*/images/*")}

    assert (first := answers_after("cup on saucer")) and answers_after("spoon on saucer") == first
    monkeypatch.setattr(kept, "MAX_ANSWER_BYTES", 0)
    assert not answers_after("cup on table")


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_lerobot_episodes_are_told_apart(version, tmp_path, fails):
    cameras, lengths = ["observation.images.top", "observation.images.wrist"], [3, 5]
    shots = [[picture(64, 64) // 8 + 200 * number] * length for number, length in enumerate(lengths)]
    info = {"codebase_version": version, "fps": 10, "total_episodes": 2, "chunks_size": 1000}
    info["features"] = {camera: {"dtype": "video"} for camera in cameras}
    info["features"]["depth"] = {"dtype": "video", "video_info": {"video.is_depth_map": True}}
    (tmp_path / "meta/episodes/chunk-000").mkdir(parents=True)
    if version == "v2.1":
        info["video_path"] = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
        rows = [json.dumps({"episode_index": number, "length": length}) for number, length in enumerate(lengths)]
        (tmp_path / "meta/episodes.jsonl").write_text("\n".join(rows))
        for number, own in enumerate(shots):
            write_video(tmp_path / f"videos/chunk-000/{cameras[1]}/episode_{number:06}.mp4", own)
    else:
        info["video_path"] = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
        spans = {"chunk_index": [0, 0], "file_index": [0, 0], "from_timestamp": [0, 0.3], "to_timestamp": [0.3, 0.8]}
        table = {"episode_index": [0, 1]} | {f"videos/{cameras[1]}/{name}": rows for name, rows in spans.items()}
        parquet.write_table(pyarrow.table(table), tmp_path / "meta/episodes/chunk-000/file-000.parquet")
        write_video(tmp_path / f"videos/{cameras[1]}/chunk-000/file-000.mp4", [*shots[0], *shots[1]], "libsvtav1")
    (tmp_path / "meta/info.json").write_text(json.dumps(info))
    read = [list(Footage(each.path, span=each.take.span).frames()) for each in episodes_in(tmp_path, "wrist")]
    assert [[rgb.mean() > 100 for _, rgb in own] for own in read] == [[False] * 3, [True] * 5]
    assert [own[0][0] for own in read] == [0, 0]
    assert len(episodes_in(tmp_path, None)) == 2  # Only one camera was downloaded.
    (tmp_path / "videos" / cameras[0]).mkdir()
    assert fails("judge", tmp_path, "--goal", "cup on book").endswith(f"--camera: {', '.join(cameras)}\n")


@pytest.mark.parametrize(
    ("flags", "words"), [((), "has no goal"), (("--goal", "cup astride book"), "names no predicate; known: on")]
)
def test_a_goal_that_is_none_is_refused_before_any_work(fails, tmp_path, flags, words):
    assert words in fails("judge", write_bag(tmp_path / "bag", frames()), *flags)


def test_a_cluster_with_no_worker_and_one_that_goes_away_are_named(cli, rollouts, caplog):
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        threading.Thread(
            target=lambda: wait_until(lambda: cluster.scheduler.tasks, "a task") and cluster.close()
        ).start()
        status, _, errors = cli("judge", rollouts, "--goal", "book on cup", "--cluster", cluster.scheduler_address)
    assert "Waiting for a worker" in caplog.text and status == 1 and "has gone" in errors


def test_the_interval_is_wilsons():
    assert wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
