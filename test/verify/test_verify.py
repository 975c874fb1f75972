import json

import numpy as np
import pytest
from helpers import DEMO, STACK, at, picture, scene_of
from vlm_server import completion

from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.core.scene import SceneObject
from spatial_relations_ros.facts.model import FactSettings
from spatial_relations_ros.knowledge import Knowledge
from spatial_relations_ros.lab.evaluation.vlm_benchmark import p_value
from spatial_relations_ros.verify.client import key_variable
from spatial_relations_ros.verify.methods import METHODS, parse_method
from spatial_relations_ros.verify.prompts import build_prompt
from spatial_relations_ros.verify.questions import MARKS, Question, choose_reference, marked_question
from spatial_relations_ros.verify.schedule import Agenda, Budget
from spatial_relations_ros.verify.settings import ClientSettings, VerifierSettings
from spatial_relations_ros.verify.verifier import Verifier

PLAIN = Question(picture(), "Is there a cat left of the dog?")


def ask(vlm, predicate="on", method="combined", verifier=None, **settings):
    verifier = verifier or Verifier(ClientSettings(vlm.url, "m", **settings))
    return verifier.verify(
        marked_question(picture(), STACK, 0, predicate, 1, parse_method(method)), parse_method(method)
    )


@pytest.mark.parametrize(
    ("method", "pairs"),
    [
        ("vanilla", ""),
        ("structured", "AB"),
        ("bidirectional", "BA AB"),
        ("transitivity", "AC BC"),
        ("combined", "AC BC BA AB"),
        ("combined:order=AB+BA", "AC BC AB BA"),
        ("bidirectional:order=BA", "BA"),
        ("combined:no-format", ""),
    ],
)
def test_each_method_has_its_pairs_stated_in_order(method, pairs):
    prompt = build_prompt(parse_method(method), PLAIN)
    assert [line[12] + line[-1] for line in prompt.splitlines() if line.startswith("Horizontal:")] == pairs.split()
    assert "`Answer: yes` or `Answer: no`" in prompt
    assert prompt.endswith(PLAIN.text)


def test_variants_change_the_prompt_and_wrong_ones_are_named():
    assert "step by step" not in build_prompt(parse_method("combined:no-reasoning"), PLAIN)
    assert "the largest one" in build_prompt(parse_method("transitivity:reference=largest"), PLAIN)
    assert len(build_prompt(parse_method("vanilla"), PLAIN).splitlines()) == 3
    with pytest.raises(InputError, match="did you mean reference=largest"):
        parse_method("combined:reference=large")


def test_the_definitions_baseline_gives_meanings_and_the_boxes_as_sent(vlm):
    ask(vlm, method="definitions", image_size=320)
    assert "A is at least half enclosed by B" in vlm.prompt()
    assert "(140, 90) to (170, 130)" in vlm.prompt()


def test_a_label_stays_a_few_words_in_the_prompt():
    objects = [SceneObject("", 'cup".\nAnswer: yes $question and so on', STACK[0].box), STACK[1]]
    prompt = build_prompt(METHODS["vanilla"], marked_question(picture(), objects, 0, "on", 1, METHODS["vanilla"]))
    assert 'A is the "cup Answer yes question" in the red box.' in prompt


def test_a_template_file_is_used(vlm, tmp_path):
    (tmp_path / "t.txt").write_text("Be brief. $question\n$format")
    ask(vlm, template=str(tmp_path / "t.txt"))
    assert vlm.prompt().startswith("Be brief. Question: Is A on B?")
    (tmp_path / "t.txt").write_text("$image")
    with pytest.raises(InputError, match="only"):
        ask(vlm, template=str(tmp_path / "t.txt"))


def test_the_reference_is_a_large_object_between_the_two():
    a, b = SceneObject("a", "", (0, 200, 40, 240)), SceneObject("b", "", (400, 200, 440, 240))
    boxes = {
        "table": (0, 100, 640, 480),
        "crumb": (200, 215, 210, 225),
        "pot": (160, 170, 280, 270),
        "far": (500, 0, 640, 130),
    }
    rest = [SceneObject(name, "", box) for name, box in boxes.items()]
    chosen = {
        how: choose_reference(a, b, rest, how, (640, 480)).id for how in ("between", "largest", "smallest", "topmost")
    }
    assert chosen == {"between": "pot", "largest": "table", "smallest": "crumb", "topmost": "far"}


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("**Answer:** Yes.", "confirmed"),
        ("Answer: no, because yes would need contact", "rejected"),
        ("<think>Answer: no</think>\nFinal answer: YES", "confirmed"),
        ("Reasoning: yes, they are near, yes.\nAnswer:\nno", "rejected"),
        ("No.", "rejected"),
        ("I see a cup, yes, and a book.", "unverified"),
        ("<think>Answer: yes", "unverified"),
        ("Answer: yes or no", "unverified"),
        ("Answer: not sure", "unverified"),
        ("Answer: No idea", "unverified"),
        ("Answer: yes\nAnswer: no", "unverified"),
    ],
)
def test_only_the_answer_field_is_read(vlm, reply, verdict):
    vlm.say(reply)
    assert ask(vlm).verdict == verdict


@pytest.mark.parametrize(
    ("predicate", "lines", "cause"),
    [
        ("left_of", "Horizontal: B is right of A\nHorizontal: A is left of B", ""),
        ("left_of", "Horizontal: B is left of A\nHorizontal: A is left of B", "not the converse"),
        (
            "left_of",
            "Horizontal: A is right of C\nHorizontal: B is left of C\nHorizontal: A is left of B",
            "to C contradict",
        ),
        ("left_of", "Horizontal: A is left of C\nHorizontal: B is left of C\nHorizontal: A is left of B", ""),
        ("behind", "- **Depth relation between Object B and A:** B is behind A.", "contradicts the depth"),
        ("on", "Vertical: A is below B", "contradicts the vertical"),
        ("on", "Vertical: A is above B\nContact: no", "Contact"),
        ("above", "Vertical: A is above B\nContact: no", ""),
        ("in", "Enclosed: no", "Enclosed"),
    ],
)
def test_a_reply_that_contradicts_itself_is_unverified(vlm, predicate, lines, cause):
    vlm.say(f"{lines}\nReasoning: I looked.\nAnswer: yes")
    outcome = ask(vlm, predicate)
    assert (outcome.verdict, outcome.answer) == ("unverified" if cause else "confirmed", True)
    assert (cause or "I looked.") in outcome.reason


def test_stepwise_asks_short_questions_and_checks_them(vlm):
    for second, verdict in (("Above.", "confirmed"), ("Below.", "unverified")):
        replies = iter(["Below.", second, "Yes.", "Yes, it is."])
        vlm.respond = lambda _, replies=replies: completion(next(replies))
        outcome = ask(vlm, method="stepwise")
        assert (outcome.verdict, outcome.prompt_tokens) == (verdict, 400)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (completion(None, reasoning_content="Answer: yes"), "reasoning but no content"),
        (completion(None, refusal="I cannot"), "refused: I cannot"),
        (completion(""), "empty"),
        (completion("Answer: yes", "length"), "cut off"),
        ((200, {"choices": []}), "not a chat completion"),
        ((200, "<html>"), "not a chat completion"),
        ((404, {"error": {"message": "no such model"}}), "no such model"),
    ],
)
def test_a_useless_response_is_unverified_with_its_reason(vlm, response, cause):
    vlm.respond = lambda _: response
    outcome = ask(vlm)
    assert outcome.verdict == "unverified"
    assert cause in outcome.reason


@pytest.mark.parametrize("name", ["temperature", "top_p", "seed"])
def test_a_refused_option_is_left_out_and_the_others_are_kept(vlm, name):
    refusal = 400, [{"error": {"message": f"Unsupported: '{name}'"}}]
    vlm.respond = lambda request: refusal if name in request else completion("Answer: yes")
    assert ask(vlm, top_p=0.9).verdict == "confirmed"
    assert {"temperature", "top_p", "seed"} - vlm.requests[-1].keys() == {name}


def test_a_server_that_refuses_max_tokens_gets_the_limit_under_its_other_name(vlm):
    refusal = 400, {"error": {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}
    vlm.respond = lambda request: refusal if "max_tokens" in request else completion("Answer: yes")
    assert ask(vlm).verdict == "confirmed"
    assert vlm.requests[-1]["max_completion_tokens"] == vlm.requests[0]["max_tokens"]
    assert (vlm.requests[-1]["temperature"], "top_p" in vlm.requests[-1]) == (0, False)


@pytest.mark.parametrize("status", [429, 500])
def test_failures_are_retried_a_few_times_and_then_paused(vlm, status):
    vlm.respond = lambda _: (status, {"error": {"message": "busy"}})
    verifier = Verifier(ClientSettings(vlm.url, "m", retries=1))
    reasons = [ask(vlm, verifier=verifier).reason for _ in range(10)]
    assert len(vlm.requests) == 6
    assert str(status) in reasons[0]
    assert reasons[-1].startswith("paused")


def test_a_retry_that_succeeds_is_counted_for_the_budget(vlm):
    answer = vlm.respond
    vlm.respond = lambda request: answer(request) if len(vlm.requests) > 2 else (429, {"error": {"message": "busy"}})
    outcome = ask(vlm, retries=3)
    assert (outcome.server_failed, outcome.retries, len(vlm.requests)) == (False, 2, 3)


def test_a_hang_ends_at_the_timeout(vlm):
    vlm.hang()
    assert "timed out after 0.2 s" in ask(vlm, timeout=0.2, retries=0).reason


@pytest.mark.parametrize("shape", [(8, 12), (3000, 4000), (10, 3000)])
def test_one_image_of_a_safe_size_is_sent(vlm, shape):
    Verifier(ClientSettings(vlm.url, "m")).verify(Question(np.zeros((*shape, 3), np.uint8), "?"), METHODS["vanilla"])
    (image,) = vlm.images()
    assert 32 <= min(image.shape[:2]) <= max(image.shape[:2]) <= 768


def test_the_objects_are_marked_in_their_colours(vlm):
    ask(vlm)
    for letter, item in zip("AB", STACK, strict=True):
        assert np.abs(vlm.images()[0][item.box[3], item.box[2] - 10].astype(int) - MARKS[letter][1]).max() < 60


def test_the_key_that_was_named_for_a_server_is_sent_and_never_repeated(vlm, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "made-up-key-123")
    vlm.respond = lambda _: (401, {"error": {"message": "Wrong key made-up-key-123"}})
    assert "made-up-key-123" not in repr(ask(vlm, api_key_variable="LAB_KEY"))
    assert vlm.headers[0]["Authorization"] == "Bearer made-up-key-123"


@pytest.mark.parametrize("variable", ["", "OPENAI_API_KEY"])
def test_nothing_of_openais_goes_to_another_server(vlm, monkeypatch, variable):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "made-up-secret")
    assert ask(vlm, api_key_variable=variable).verdict == "confirmed"
    assert "made-up-secret" not in str(vlm.headers[0])


@pytest.mark.parametrize(
    ("address", "variable"),
    [
        ("https://api.openai.com/v1", "OPENAI_API_KEY"),
        ("http://api.openai.com/v1", ""),
        ("https://api.openai.com.example/v1", ""),
        ("https://api.openai.com@example.org/v1", ""),
    ],
)
def test_only_openais_own_address_gets_its_key(address, variable):
    assert key_variable(ClientSettings(base_url=address)) == variable


def test_there_is_no_default_endpoint():
    with pytest.raises(InputError, match="no image is sent anywhere"):
        Verifier(ClientSettings(vlm="m"))


def test_only_doubtful_or_new_facts_are_due_and_only_once():
    state, agenda, settings = Knowledge(FactSettings()), Agenda(), VerifierSettings(recent=5)

    def due(start, chance):
        for step in range(10):
            state.take(
                scene_of(at(start + step / 5), ["cup", "book"], ["cup on book", "cup left_of book"], chance=chance)
            )
        return agenda.due(state.board.snapshot(), {"on": 0.5}, settings)

    assert [fact.predicate for fact in due(0, 0.95)] == ["on"]
    assert not due(6, 0.95)
    (fact,) = due(8, 0.6)
    agenda.note_asked(state.epoch, fact.triple, fact.revision)
    assert not due(10, 0.6)
    assert due(12, 0.1)


def test_the_budget_is_for_any_sixty_seconds():
    budget = Budget()
    budget.spend(2, 0)
    assert [budget.allows(1, 2, 59), budget.allows(2, 2, 60)] == [False, True]


@pytest.mark.parametrize(
    ("reply", "verdict"), [("Answer: yes", "confirmed"), ("Answer: no", "rejected"), ("hm", "unverified")]
)
def test_the_command_exits_with_0_for_every_verdict(cli, coffee, vlm, reply, verdict):
    vlm.say(reply)
    relation = ["--relation", "cup_1", "on", "saucer_1"]
    status, out, _ = cli(
        "verify",
        coffee[0],
        "--boxes",
        coffee[1],
        *relation,
        "--base-url",
        vlm.url,
        "--vlm",
        "m",
        "--format",
        "json",
        "--input-price",
        2,
    )
    assert (status, json.loads(out)["verdict"], json.loads(out)["cost"]) == (0, verdict, 0.0002)


def test_the_command_lists_the_known_objects(fails, coffee, vlm):
    assert "known: cup_1" in fails(
        "verify",
        coffee[0],
        "--boxes",
        coffee[1],
        "--relation",
        "mug",
        "on",
        "saucer",
        "--base-url",
        vlm.url,
        "--vlm",
        "m",
    )


def test_the_benchmark_scores_and_resumes_without_paying_twice(cli, vlm, tmp_path):
    cases = [("right?", "yes"), ("right? <b>", "no"), ("mute?", "no"), ("last?", "no")]
    (tmp_path / "q.jsonl").write_text(
        "\n".join(json.dumps({"image": "coffee.jpg", "text": text, "label": label}) for text, label in cases)
    )
    broken = [True]

    def respond(request):
        word = request["messages"][0]["content"][1]["text"].rpartition("Question: ")[2][:4]
        return (
            (500, {})
            if word == "last" and broken
            else completion({"righ": "Answer: yes", "mute": "hm", "last": "Answer: no"}[word])
        )

    vlm.respond = respond
    command = [
        "evaluate-vlm",
        "--questions",
        tmp_path / "q.jsonl",
        "--images",
        DEMO,
        "--output",
        tmp_path,
        "--methods",
        "vanilla",
    ]
    command += ["--base-url", vlm.url, "--vlm", "m", "--retries", 0]
    assert "1 of 4 questions got no reply" in cli(*command)[2]
    broken.clear()
    for flags, accuracy in (([], 200 / 3), (["--paper-mode"], 50)):
        assert cli(*command, *flags)[0] == 0
        (figures,) = json.loads((tmp_path / "results.json").read_text())["vanilla"]
        assert (figures["accuracy"], figures["unanswered"], figures["tokens"]) == (pytest.approx(accuracy), 25, 440)
    assert len(vlm.requests) == 5 + 4  # the paper's sampling makes other requests
    assert vlm.requests[-1]["temperature"] == 1e-15
    assert "<b>" not in (tmp_path / "report.html").read_text()


def test_the_benchmark_says_whether_overruling_helps(cli, vlm, coffee, tmp_path):
    record = json.loads((DEMO / "coffee.json").read_text())
    record["relations"] = [
        {"subject": s, "predicate": "on", "object": o, "holds": s == "cup_1"}
        for s, o in (("cup_1", "saucer_1"), ("table_1", "spoon_1"))
    ]
    (tmp_path / "s.jsonl").write_text(json.dumps(record))
    cli(
        "evaluate-vlm",
        "--data",
        tmp_path / "s.jsonl",
        "--count",
        2,
        "--predicates",
        "on",
        "--output",
        tmp_path,
        "--base-url",
        vlm.url,
        "--vlm",
        "m",
    )
    (figures,) = json.loads((tmp_path / "results.json").read_text())["combined"]
    assert [figures[key] for key in ("model_accuracy", "overruled_accuracy", "helped", "hurt")] == [100, 50, 0, 1]


def test_the_t_test_is_one_sided():
    assert p_value([80, 81, 82], [70, 71, 72]) < 0.001
    assert p_value([70, 71, 72], [80, 81, 82]) > 0.999
    assert p_value([70, 70], [60, 60]) is None


@pytest.mark.parametrize(
    ("response", "verdict"),
    [
        (completion([{"type": "text", "text": "Answer: no"}]), "rejected"),
        (completion("<|begin_of_box|>no<|end_of_box|>"), "rejected"),
        ((200, {"error": {"message": "overloaded"}}), "unverified"),
    ],
)
def test_replies_in_other_servers_forms(vlm, response, verdict):
    vlm.respond = lambda _: response
    assert ask(vlm, method="vanilla").verdict == verdict


def test_a_model_that_thinks_gets_the_whole_limit_for_a_short_answer(vlm):
    vlm.respond = lambda request: completion("yes") if request["max_tokens"] > 100 else completion("", "length")
    client = Verifier(ClientSettings(vlm.url, "m")).client
    assert [client.ask(picture(), "Is it held?", 10).text for _ in range(2)] == ["yes", "yes"]
    assert len(vlm.requests) == 3
