import json
import random
import shutil
from http.client import HTTPConnection

import pytest
from helpers import DEMO, predictor
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from troubled import serving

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
    with serving(ReviewServer(Folder(folder, lambda: predictor("boxes")), 0), seed=0) as server:
        yield server


def saved(folder):
    return next(read_records(folder / "doubtful.json"))


def test_a_person_corrects_a_frame_and_only_that_is_a_label(folder, server, browser):
    with pytest.raises(InputError, match="unchecked"):
        read_dataset(folder)
    browser.get(server.url)
    browser.shows("doubtful.jpg: not checked")
    browser.shows(f"{MARKUP} 1 on saucer 2 (55%)")
    browser.type("1")
    browser.until(lambda: saved(folder).relations[0].holds is False)
    browser.type("u")
    browser.shows("Saved. Took back")
    assert saved(folder).relations[0].holds
    browser.refresh()
    browser.shows("(55%)")

    browser.drag((170, 40), (190, 60))
    browser.until(lambda: saved(folder).objects[0].box[0] > 180)
    browser.shows("Saved.")
    browser.all("#objects input")[1].send_keys(Keys.CONTROL, "a", Keys.NULL, "bowl", Keys.TAB)
    browser.shows("on bowl 2")
    browser.shows("Saved.")
    for index in (0, 1):
        ActionChains(browser).click(browser.all("svg text")[index]).perform()
    browser.type("i")
    browser.shows("1 in bowl 2")
    browser.type(Keys.ENTER)
    browser.shows("sure.jpg: not checked")
    browser.shows("Saved.")
    assert browser.title == "Review" and "too few to train on" in browser.text("#advice")
    (example,) = read_dataset(folder).examples
    assert (example.names[1], example.labels[0, 1, :3].tolist(), example.labels[0, 1, -1]) == ("bowl", [0, 1, 0], -1)


def test_nothing_typed_is_lost_to_a_click_a_tab_or_a_drag(folder, server, browser):
    browser.get(server.url)
    browser.shows("doubtful.jpg: not checked")
    browser.all("#objects input")[1].click()
    browser.type(Keys.END, " unit")
    browser.all("#objects input")[0].click()
    browser.type(Keys.END, " mug", Keys.TAB)
    browser.all("#objects input")[1].click()
    browser.type(Keys.END, " 1")
    browser.drag((500, 120), (502, 122))  # A click that slips is no box.
    browser.drag((500, 20), (580, 90))
    browser.type("sugar", Keys.ENTER)
    labels = [f"{MARKUP} mug", "saucer unit 1", "sugar"]
    browser.until(lambda: [item.label for item in saved(folder).objects] == labels)
    assert saved(folder).extra["checked"] is False


def test_enter_presses_a_focused_button_and_two_digits_name_one_line(folder, server, browser):
    objects = [{"id": str(n), "label": "cup", "box": [40 * n, 10, 40 * n + 30, 60]} for n in range(14)]
    relations = [{"subject": str(n), "predicate": "on", "object": "0", "confidence": 0.5} for n in range(1, 14)]
    record = {"image": "sure.jpg", "objects": objects, "relations": relations, "checked": False}
    (folder / "doubtful.json").write_text(json.dumps(record))
    server.folder = Folder(folder, lambda: predictor("boxes"))
    browser.get(server.url)
    browser.shows("cup 14 on cup 1")
    browser.type("12")
    browser.until(lambda: [n for n, r in enumerate(saved(folder).relations, 1) if not r.holds] == [12])
    browser.all("#undo")[0].send_keys(Keys.ENTER)
    browser.until(lambda: all(r.holds for r in saved(folder).relations))
    assert saved(folder).extra["checked"] is False


def test_edits_outlast_a_server_that_stops_and_starts_again_and_a_refused_one_stays_in_sight(folder, server, browser):
    browser.get(server.url)
    browser.shows("(55%)")
    server.is_down = True
    browser.drag((500, 20), (580, 90))
    browser.type("sugar", Keys.ENTER, "1", Keys.ARROW_RIGHT, "1")
    browser.shows("Not saved: 4 changes, as the program has stopped")
    server.folder = Folder(folder, lambda: predictor("boxes"))
    server.folder.edit(server.folder.frames[1], {"action": "remove", "id": "b"})
    server.folder.frames.reverse()
    server.is_down = False
    browser.shows("one of its objects has been removed", "#refused")
    assert (saved(folder).objects[2].label, saved(folder).relations[0].holds) == ("sugar", False)
    assert "Not saved: 1 change" in browser.text("#status")


def test_after_random_edits_at_a_quick_typists_speed_the_disk_is_what_the_page_shows(folder, server, browser):
    luck, typed = random.Random(1), {}

    def add(number):
        x, y = 10 + 45 * (number % 12), 345
        browser.drag((x, y), (x + 30, y + 30))
        browser.type(f"thing {number}", Keys.ENTER)
        typed[f"thing {number}"] = browser.text("#title").partition(":")[0]

    browser.get(server.url)
    browser.shows("(55%)")
    for number in range(30):
        key = luck.choice(["", "", "1", "2", Keys.ARROW_LEFT, Keys.ARROW_RIGHT, Keys.ENTER])
        browser.type(key) if key else add(number)
    browser.until(lambda: browser.execute_script("return !edits.waiting.length && !edits.typing.size"))
    for key in (Keys.ARROW_LEFT, Keys.ARROW_RIGHT):
        browser.type(key)
        name, _, state = browser.text("#title").partition(": ")
        record = next(read_records((folder / name).with_suffix(".json")))
        labels = [field.get_property("value") for field in browser.all("#objects input")]
        assert labels == [item.label for item in record.objects]
        assert labels[2:] == [label for label, frame in typed.items() if frame == name] != []
        pressed = [each.get_attribute("aria-pressed") == "true" for each in browser.all("#relations button")]
        assert pressed == [r.holds for r in record.relations if r.predicate in ("on", "in", "above")]
        assert record.extra["checked"] == (state == "checked")


def test_a_new_box_opens_a_confirmed_frame_again_with_guesses_for_it(folder):
    frames = Folder(folder, lambda: predictor("boxes"))
    frames.edit(frames.frames[0], {"action": "confirm"})
    frames.edit(frames.frames[0], {"action": "add", "id": "c", "label": "spoon", "box": [323, 200, 424, 328]})
    record = saved(folder)
    assert (record.extra["checked"], record.complete, record.relations[0].extra["confirmed"]) == (False, (), True)
    assert any(record.objects[2].id in relation.triple for relation in record.relations)


def test_zooming_enlarges_a_box_but_not_its_tag_and_a_drag_is_that_much_finer(folder, server, browser):
    def width_of(tag):
        return browser.execute_script(f"return document.querySelector('{tag}')?.getBoundingClientRect().width")

    browser.get(server.url)
    box, tag = browser.until(lambda: width_of("rect")), width_of("text")
    ActionChains(browser).scroll_from_origin(ScrollOrigin.from_element(browser.all("circle")[0]), 0, -600).perform()
    browser.until(lambda: width_of("rect") == pytest.approx(4 * box, rel=0.03))
    assert width_of("text") == pytest.approx(tag, rel=0.05)

    ActionChains(browser).drag_and_drop_by_offset(browser.all("circle")[0], 60, 0).perform()
    browser.until(lambda: saved(folder).objects[0].box[0] != 170)
    assert saved(folder).objects[0].box[0] == pytest.approx(170 + 60 * (411 - 170) / (4 * box), abs=1)
    browser.type(Keys.ARROW_RIGHT)
    browser.until(lambda: width_of("rect") == pytest.approx(box, abs=1))


def request(server, method, path, **headers):
    connection, edit = HTTPConnection("127.0.0.1", server.server_port), {"key": server.folder.frames[0].key}
    connection.request(method, path, json.dumps(edit | {"action": "confirm"}) if method == "POST" else None, headers)
    return connection.getresponse().status


def test_other_sites_cannot_write_and_no_request_names_a_file(folder):
    before = (folder / "doubtful.json").read_text()
    with serving(ReviewServer(Folder(folder, lambda: predictor("boxes")), 0)) as server:
        assert (
            request(server, "POST", "/edit", Origin="https://other.example") == request(server, "POST", "/edit") == 403
        )
        assert request(server, "GET", "/frames", Host="other.example") == 403
        paths = ("/../sure.json", "/image/../sure.json", "/image/2")
        assert [request(server, "GET", path) for path in paths] == [404, 404, 400]
        assert (folder / "doubtful.json").read_text() == before
        assert request(server, "POST", "/edit", Origin=server.url[:-1]) == 200


def test_an_image_outside_the_folder_is_not_shown_and_its_record_is_kept(folder):
    shutil.copy(DEMO / "coffee.jpg", folder.parent)
    (folder / "more.jsonl").write_text(
        "\n".join(json.dumps({"image": image, "objects": OBJECTS}) for image in ("../coffee.jpg", "sure.jpg"))
    )
    frames = Folder(folder, lambda: predictor("boxes"))
    frames.edit(next(each for each in frames.frames if each.file.name == "more.jsonl"), {"action": "remove", "id": "a"})
    assert (len(frames.frames), [len(record.objects) for record in read_records(folder / "more.jsonl")]) == (3, [2, 1])


def test_yolo_boxes_get_guesses_and_their_files_stay_as_they_are(tmp_path):
    shutil.copy(DEMO / "coffee.jpg", tmp_path)
    (tmp_path / "coffee.txt").write_text(boxes := "0 0.5 0.4 0.1 0.2\n1 0.5 0.55 0.3 0.2\n")
    frames = Folder(tmp_path, lambda: predictor("boxes"))
    frames.edit(frames.frames[0], {"action": "confirm"})
    assert ((tmp_path / "coffee.txt").read_text(), read_dataset(tmp_path).examples[0].labels[0, 1, 0]) == (boxes, 1)
    assert len(Folder(tmp_path, lambda: predictor("boxes")).frames) == 1


@pytest.mark.parametrize(
    ("images", "labels"),
    [("images", "annotations/instances.json"), ("train/images", "train/labels/coffee.txt"), ("obj_train_data", "")],
    ids=["COCO", "Roboflow", "CVAT"],
)
def test_the_layouts_of_labelling_tools_open_and_later_boxes_appear(tmp_path, images, labels):
    file = tmp_path / (labels or f"{images}/coffee.txt")

    def write(count):
        boxes = [{"image_id": 1, "category_id": 1, "iscrowd": 0, "bbox": [100 * n, 9, 50, 50]} for n in range(count)]
        coco = {"images": [{"id": 1, "file_name": "coffee.jpg"}], "categories": [{"id": 1, "name": "cup"}]}
        yolo = "".join(f"0 {0.1 + 0.2 * n} 0.5 0.1 0.1\n" for n in range(count))
        file.write_text(json.dumps(coco | {"annotations": boxes}) if file.suffix == ".json" else yolo)
        return Folder(tmp_path, lambda: predictor("boxes"))

    for each in (tmp_path / images, file.parent):
        each.mkdir(parents=True, exist_ok=True)
    shutil.copy(DEMO / "coffee.jpg", tmp_path / images)
    (tmp_path / "kitchen.yaml").write_text("names: [cup]")
    frames = write(2)
    frames.edit(frames.frames[0], {"action": "confirm"})
    assert read_dataset(tmp_path).examples[0].names == ("cup", "cup")
    assert [len(frame.record.objects) for frame in write(3).frames] == [3]


def test_frames_in_subfolders_with_no_word_on_being_checked_can_be_trained_on(tmp_path):
    (tmp_path / "day").mkdir()
    shutil.copy(DEMO / "coffee.jpg", tmp_path / "day")
    (tmp_path / "day/coffee.json").write_text(json.dumps({"image": "coffee.jpg", "objects": OBJECTS}))
    frames = Folder(tmp_path, lambda: predictor("boxes"))
    for predicate in ("on", "left_of", "right_of"):
        edit = {"action": "relate", "subject": "a", "predicate": predicate, "object": "b", "holds": True}
        frames.edit(frames.frames[0], edit)
    frames.edit(frames.frames[0], {"action": "confirm"})
    assert {r.predicate for r in frames.frames[0].record.relations if r.holds} == {"on", "right_of"}
    assert read_dataset(tmp_path).examples[0].labels[0, 1, 0] == 1


def test_the_picture_stays_under_the_pointer_when_saving_fails(server, browser):
    browser.get(server.url)
    browser.shows("(55%)")
    before, server.is_down = browser.all("#picture")[0].rect, True
    browser.type("1")
    browser.shows("the program has stopped")
    during, server.is_down = browser.all("#picture")[0].rect, False
    browser.shows("Saved.")
    assert during == before
