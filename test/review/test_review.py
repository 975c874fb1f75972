import json
import shutil
import threading
from http.client import HTTPConnection

import pytest
from helpers import DEMO, predictor
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.wait import WebDriverWait

from spatial_relations_ros.apps.review.folder import Folder
from spatial_relations_ros.apps.review.server import ReviewServer
from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.core.records import read_records
from spatial_relations_ros.lab.datasets.readers import read_dataset

MARKUP = "<img src=x onerror=\"document.title='run'\">"
OBJECTS = [
    {"id": "a", "label": MARKUP, "box": [170, 40, 411, 308]},
    {"id": "b", "label": "saucer", "box": [75, 66, 481, 390]},
]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for name, confidence in (("sure", 0.99), ("doubtful", 0.55)):
        shutil.copy(DEMO / "coffee.jpg", folder / f"{name}.jpg")
        relations = [
            {"subject": "a", "predicate": "on", "object": "b", "confidence": confidence},
            {"subject": "a", "predicate": "behind", "object": "b", "confidence": 0.9},
        ]
        (folder / f"{name}.json").write_text(
            json.dumps({"image": f"{name}.jpg", "objects": OBJECTS, "relations": relations, "checked": False})
        )
    return folder


@pytest.fixture
def server(folder):
    with ReviewServer(Folder(folder, lambda: predictor("boxes")), 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def browser():
    if not shutil.which("chromedriver"):
        pytest.skip("needs chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    for flag in ("headless=new", "no-sandbox", "disable-background-networking", "window-size=1300,800"):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def test_a_person_corrects_a_frame_and_only_that_is_a_label(folder, server, browser):
    def saved():
        return next(read_records(folder / "doubtful.json"))

    def until(condition):
        WebDriverWait(browser, 20, 0.05).until(lambda _: condition())

    def shows(words):
        until(lambda: words in browser.execute_script("return document.body.innerText"))

    with pytest.raises(InputError, match="unchecked"):
        read_dataset(folder)
    browser.get(server.url)
    shows("doubtful.jpg: not checked")
    shows(f"{MARKUP} 1 on saucer 2 (55%)")
    ActionChains(browser).send_keys("1").perform()
    until(lambda: saved().relations[0].holds is False)
    ActionChains(browser).send_keys("u").perform()
    until(lambda: saved().relations[0].holds)
    browser.refresh()
    shows("(55%)")

    ActionChains(browser).drag_and_drop_by_offset(browser.find_element("css selector", "circle"), 30, 30).perform()
    until(lambda: saved().objects[0].box[0] > 180)
    shows("Saved.")
    browser.find_elements("css selector", "#objects input")[1].send_keys(Keys.CONTROL, "a", Keys.NULL, "bowl", Keys.TAB)
    shows("on bowl 2")
    for index in (0, 1):
        ActionChains(browser).click(browser.find_elements("css selector", "svg text")[index]).perform()
    ActionChains(browser).send_keys("i").perform()
    shows("1 in bowl 2")
    ActionChains(browser).send_keys(Keys.ENTER).perform()
    shows("sure.jpg: not checked")
    assert browser.title == "Review"
    (example,) = read_dataset(folder).examples
    assert (example.names[1], example.labels[0, 1, :3].tolist(), example.labels[0, 1, -1]) == ("bowl", [0, 1, 0], -1)


def test_zooming_enlarges_a_box_but_not_its_tag_and_a_drag_is_that_much_finer(folder, server, browser):
    def until(condition):
        return WebDriverWait(browser, 20, 0.05).until(lambda _: condition())

    def width_of(tag):
        return browser.execute_script(f"return document.querySelector('{tag}')?.getBoundingClientRect().width")

    def saved_left():
        return next(read_records(folder / "doubtful.json")).objects[0].box[0]

    browser.get(server.url)
    box, tag = until(lambda: width_of("rect")), width_of("text")
    corner = ScrollOrigin.from_element(browser.find_element("css selector", "circle"))
    ActionChains(browser).scroll_from_origin(corner, 0, -600).perform()
    until(lambda: width_of("rect") == pytest.approx(4 * box, rel=0.03))
    assert width_of("text") == pytest.approx(tag, rel=0.05)

    ActionChains(browser).drag_and_drop_by_offset(browser.find_element("css selector", "circle"), 60, 0).perform()
    until(lambda: saved_left() != 170)
    assert saved_left() == pytest.approx(170 + 60 * (411 - 170) / (4 * box), abs=1)
    ActionChains(browser).send_keys(Keys.ARROW_RIGHT).perform()
    until(lambda: width_of("rect") == pytest.approx(box, abs=1))


def request(server, method, path, **headers):
    connection = HTTPConnection("127.0.0.1", server.server_port)
    connection.request(method, path, '{"action": "confirm"}' if method == "POST" else None, headers)
    return connection.getresponse().status


def test_other_sites_cannot_write_and_no_request_names_a_file(folder, server):
    before = (folder / "doubtful.json").read_text()
    assert (
        request(server, "POST", "/frame/0", Origin="https://other.example")
        == request(server, "POST", "/frame/0")
        == 403
    )
    assert request(server, "GET", "/frame/0", Host="other.example") == 403
    assert [request(server, "GET", path) for path in ("/../sure.json", "/image/../sure.json", "/image/2")] == [
        404,
        404,
        400,
    ]
    assert (folder / "doubtful.json").read_text() == before
    assert request(server, "POST", f"/frame/{server.folder.frames[0].key}", Origin=server.url[:-1]) == 200


def test_an_image_outside_the_folder_is_not_shown_and_its_record_is_kept(folder):
    shutil.copy(DEMO / "coffee.jpg", folder.parent)
    (folder / "more.jsonl").write_text(
        "\n".join(json.dumps({"image": image, "objects": OBJECTS}) for image in ("../coffee.jpg", "sure.jpg"))
    )
    frames = Folder(folder, lambda: predictor("boxes"))
    frames.edit(frames.frames[2], {"action": "remove", "id": "a"})
    assert (len(frames.frames), [len(record.objects) for record in read_records(folder / "more.jsonl")]) == (3, [2, 1])


def test_yolo_boxes_get_guesses_and_their_files_stay_as_they_are(tmp_path):
    shutil.copy(DEMO / "coffee.jpg", tmp_path)
    (tmp_path / "coffee.txt").write_text(boxes := "0 0.5 0.4 0.1 0.2\n1 0.5 0.55 0.3 0.2\n")
    frames = Folder(tmp_path, lambda: predictor("boxes"))
    frames.edit(frames.frames[0], {"action": "confirm"})
    assert ((tmp_path / "coffee.txt").read_text(), read_dataset(tmp_path).examples[0].labels[0, 1, 0]) == (boxes, 1)
    assert len(Folder(tmp_path, lambda: predictor("boxes")).frames) == 1
