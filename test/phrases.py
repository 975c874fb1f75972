"""A fact state, and a camera that shows it scenes given as phrases."""

from helpers import at, scene_of

from spatial_relations_ros.facts.model import FactSettings, Verdict
from spatial_relations_ros.knowledge import Knowledge

BOTH, ON = ["cup", "book"], ("cup_1", "on", "book_1")
RED, GREEN = (1.0, 0.0), (0.0, 1.0)


class World:
    def __init__(self, rate=10, **settings):
        self.knowledge, self.rate, self.seconds = Knowledge(FactSettings(**settings)), rate, 0.0
        self.state, self.mapping = self.knowledge, self.knowledge.mapping

    def show(self, seconds, ids, *true, **options):
        changes = []
        for _ in range(round(seconds * self.rate)):
            self.seconds += 1 / self.rate
            changes += self.state.take(scene_of(at(self.seconds), ids, true, **options))
        return changes

    def fact(self, phrase="cup_1 on book_1"):
        words = phrase.split()
        return self.state.board.query(("", *words, "") if len(words) == 1 else (*words, "")[:3])[0]

    def truth(self, phrase="cup_1 on book_1"):
        return self.fact(phrase).truth

    def judge(self, verdict, triple=ON):
        revision = self.state.board.query(triple)[0].revision
        return self.state.attach(Verdict(triple, verdict, "why", epoch=self.state.epoch, revision=revision))


def stacked(**settings):
    world = World(**settings)
    world.show(4 if settings.get("rate") == 1 else 1, BOTH, "cup on book", "cup left_of book")
    return world
