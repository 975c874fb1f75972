"""Settings of the client and of the node that uses it."""

from dataclasses import dataclass

from ..core.settings import setting

OMITTABLE = ("temperature", "top_p", "seed", "max_tokens")


@dataclass(frozen=True)
class ClientSettings:
    base_url: str = setting("", "An OpenAI-compatible endpoint. There is no default.")
    vlm: str = setting("", "The model's name on that server.")
    api_key_variable: str = setting(
        "", "The environment variable that holds the server's key. `OPENAI_API_KEY` goes only to OpenAI, unasked."
    )
    template: str = setting("", "Prompt template file that uses `$instructions`, `$format` and `$question`.")
    image_size: int = setting(768, "Longest side of the image that is sent.", (64, 2048))
    timeout: float = setting(30.0, "Seconds to wait for a reply.", (0.1, 3600))
    retries: int = setting(1, "Further tries after a time-out, 429 or 5xx.", (0, 10))
    pause: float = setting(30.0, "Seconds without requests after three failures in a row.", (0, 3600))
    temperature: float = setting(0.0, "Sampling temperature.", (0, 2))
    top_p: float = setting(1.0, "Nucleus sampling share.", (0, 1))
    seed: int = setting(0, "Sampling seed.")
    max_tokens: int = setting(1024, "Longest reply.", (1, 1_000_000))
    omit: tuple[str, ...] = setting((), "Which of temperature, top_p, seed and max_tokens the server refuses.")
    input_price: float = setting(0.0, "Price of a million prompt tokens.", (0, 1e6))
    output_price: float = setting(0.0, "Price of a million reply tokens.", (0, 1e6))

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        priced = self.input_price or self.output_price
        return (prompt_tokens * self.input_price + completion_tokens * self.output_price) / 1e6 if priced else None


@dataclass(frozen=True)
class VerifierSettings(ClientSettings):
    method: str = setting("combined", "The prompting method, with any variants.", live=True)
    predicates: tuple[str, ...] = setting(
        ("on", "in"), "Predicates to verify unasked; empty verifies only on request.", live=True
    )
    objects: bool = setting(True, "Also ask which things have the labels, and whether a thing is held.", live=True)
    reply_cache: bool = setting(True, "Without ROS, keep the replies on disk, so that a second run asks nothing.")
    user_predicates: str = setting("", "As for fact_node; its questions are asked here.")
    uncertainty: float = setting(
        0.2, "A fact is uncertain when its confidence is this near its threshold.", (0, 1), live=True
    )
    recent: float = setting(20.0, "Seconds for which a changed fact counts as new.", (0, 3600), live=True)
    requests_per_minute: int = setting(6, "The budget, which questions on request share.", (1, 6000), live=True)
