"""Chromium, used as a person uses it."""

import shutil

from selenium import webdriver
from selenium.common import TimeoutException
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

_ON_SCREEN = """
const at = new DOMPoint(...arguments).matrixTransform(document.getElementById("picture").getScreenCTM());
return [Math.round(at.x), Math.round(at.y)];
"""
_TAG = """
const tags = [...document.querySelectorAll("#picture text")];
const box = tags.find((tag) => tag.textContent.startsWith(arguments[0]))?.getBBox();
return box && [box.x + box.width / 2, box.y + box.height / 2];
"""


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in ("headless=new", "no-sandbox", "disable-background-networking", "window-size=1300,800"):
            options.add_argument(f"--{flag}")
        super().__init__(options, webdriver.ChromeService(shutil.which("chromedriver")))

    def all(self, selector):
        return self.find_elements("css selector", selector)

    def text(self, selector="body"):
        return self.execute_script("return document.querySelector(arguments[0]).textContent", selector)

    def until(self, condition, seconds=60):
        try:
            return WebDriverWait(self, seconds, 0.1).until(lambda _: condition())
        except TimeoutException as error:
            raise AssertionError(f"the page still shows: {' '.join(self.text().split())}") from error

    def shows(self, words, selector="body", seconds=60):
        self.until(lambda: words in self.text(selector), seconds)

    def type(self, *texts):
        """Key by key, into whatever has the focus."""
        keys = ActionChains(self)
        for key in "".join(texts):
            keys.send_keys(key).pause(0.04)
        keys.perform()

    def tag(self, text):
        """The pixel of the picture in the middle of a box's tag."""
        return self.until(lambda: self.execute_script(_TAG, text))

    def drag(self, start, end):
        """Between two pixels of the picture. From a pixel to itself, it is a click."""
        actions = ActionChains(self, duration=50)
        mouse = actions.w3c_actions.pointer_action
        mouse.move_to_location(*self.execute_script(_ON_SCREEN, *start)).pointer_down()
        mouse.move_to_location(*self.execute_script(_ON_SCREEN, *end)).pointer_up()
        actions.perform()
