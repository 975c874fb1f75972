"""The watch page in a real browser, with the real models."""

import json
import shutil
import socket
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import DEMO, ROOT, write_video
from selenium.webdriver import Keys
from watching import watching

from spatial_relations_ros.apps.live.local import LocalSession
from spatial_relations_ros.apps.live.notes import read_notes
from spatial_relations_ros.apps.replay.player import Player, Selection
from spatial_relations_ros.config import read_config
from spatial_relations_ros.io.bags.reader import Bag
from spatial_relations_ros.io.photos import read_photo
from spatial_relations_ros.planning.words import plain_facts
from spatial_relations_ros.ros.client import wait_until

pytestmark = pytest.mark.usefixtures("shared_towers")
COFFEE = read_photo(DEMO / "coffee.jpg")
PANNING = [np.roll(COFFEE, round(12 * np.sin(number / 8)), axis=1) for number in range(300)]


def session_of(source, **settings):
    return LocalSession(str(source), read_config(None, {"model": "boxes"} | settings), Selection())


def test_a_person_names_shows_corrects_and_sets_a_goal(browser, tmp_path):
    video, examples = write_video(tmp_path / "v.mp4", PANNING), tmp_path / "examples"
    with watching(session_of(video, examples=examples), notes := tmp_path / "notes.json", seed=0) as server:
        browser.get(server.url)
        browser.all("#goal")[0].click()
        browser.type("cup on saucer")
        browser.shows("unknown", "#truth")
        browser.all("#label")[0].click()
        browser.type("cup, saucer, keyboard", Keys.TAB, Keys.ENTER)
        browser.shows("true", "#truth")
        browser.shows("cup_1 was found", "#events")
        browser.shows("keyboard (not found)", "#labels")
        browser.all("#labels button")[2].click()
        browser.until(lambda: "keyboard" not in browser.text("#labels"))

        browser.all("#pause")[0].click()
        browser.shows("Play", "#pause")
        browser.drag(browser.tag("saucer_1"), (160, 120))
        browser.shows("What is this?", "#chosen-title")  # A drag from a tag is a new box.
        browser.drag((323, 65), (424, 328))
        browser.type("<b>gear", Keys.ENTER)
        browser.shows("b_gear_1", "#boxes")
        browser.drag(*[browser.tag("cup_1")] * 2)
        browser.shows("cup_1", "#chosen-title")
        browser.type("mug", Keys.ENTER)
        browser.until(lambda: "mug_1" in (boxes := browser.text("#boxes")) and "cup_1" not in boxes)
        browser.drag(*[browser.tag("saucer_1")] * 2)
        browser.all("#reject")[0].click()
        browser.until(lambda: "saucer_1" not in browser.text("#boxes"))
        assert "This is a <b>gear" in browser.text("#corrections") and not browser.all("aside b b")

        browser.shows("Saved.", "#status")
    with watching(session_of(video, examples=examples, classes=read_notes(notes).labels), notes) as server:
        browser.get(server.url)
        browser.shows("mug_1", "#boxes")
        assert "saucer_1" not in (boxes := browser.text("#boxes")) and "cup_1" not in boxes
        assert browser.all("#goal")[0].get_property("value") == "cup on saucer"
        browser.find_element("xpath", "//li[b='This is no saucer']/button").click()
        browser.until(lambda: "saucer_" in (boxes := browser.text("#boxes")) and "mug_1" in boxes)


def test_a_seek_gives_what_playing_to_there_gives():
    def facts_after(*seeks):
        with closing(session_of(DEMO / "clip")) as session:
            for seconds in seeks:
                session.play(True, seconds)
                wait_until(lambda s=seconds: abs(session.moment().seconds - s) < 0.05, "the seek", 120)
            return plain_facts(session.moment().snapshot)

    played = Player(Bag(DEMO / "clip"), read_config(None, {"model": "boxes"}), Selection())
    expected = next(plain_facts(step.state.board.outline) for step in played.steps() if step.seconds > 3.95)
    assert facts_after(4) == facts_after(4.8, 1, 4) == expected != facts_after(1)


def test_a_seek_leaves_the_memory_file_whole(tmp_path):
    memory = shutil.copy(ROOT / "test/package/released/second/memory.json", tmp_path)
    with closing(session_of(write_video(tmp_path / "v.mp4", [COFFEE] * 100), memory_file=memory)) as session:
        for seconds in (1, 8):
            session.play(False, seconds)
            wait_until(lambda seconds=seconds: session.moment().seconds >= seconds, "the seek", 120)
    assert [item["name"] for item in json.loads(Path(memory).read_text())["objects"]] == ["cup_1", "block_1", "apple_1"]


@pytest.mark.parametrize("is_offered", [False, True])
def test_a_click_on_a_tentative_object_or_on_its_offer_confirms_it(browser, tmp_path, is_offered):
    video = write_video(tmp_path / "v.mp4", PANNING)
    with watching(session_of(video, classes="cup", min_confidence=1), seed=1) as server:
        browser.get(server.url)
        browser.shows("cup?", "#boxes .tentative, #boxes")
        if is_offered:
            browser.shows("Is one of these the cup?")
            browser.execute_script("document.querySelector('#offers button').click()")
        else:
            browser.drag(*[browser.tag("cup?")] * 2)
            browser.shows("Is this a cup?")
            browser.type(Keys.ENTER)
        browser.shows("cup_1", "#boxes")


def test_a_stream_that_is_not_there_is_named_and_picked_up_and_other_sites_are_refused(browser):
    jpeg, done = cv2.imencode(".jpg", COFFEE)[1].tobytes(), threading.Event()

    def stream():
        with suppress(OSError), camera.accept()[0] as client:
            while not done.wait(0.1):
                client.sendall(b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg + b"\r\n")

    with socket.socket() as camera:
        camera.bind(("127.0.0.1", 0))
        with watching(session_of(f"tcp://127.0.0.1:{camera.getsockname()[1]}")) as server:
            browser.get(server.url)
            browser.shows("sends no picture", "#notice")
            camera.listen()
            threading.Thread(target=stream, daemon=True).start()
            browser.until(lambda: not browser.text("#notice") and browser.all("#frame[href]"))
            done.set()
            browser.shows("sends no picture", "#notice")
            connection = HTTPConnection("127.0.0.1", server.server_port)
            connection.request("POST", "/labels", '{"add": "cup"}', {"Origin": "https://other.example"})
            assert connection.getresponse().status == 403
