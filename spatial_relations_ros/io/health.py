"""Why nothing is coming out, when nothing is."""

from collections import Counter


def explain_flow(
    counts: Counter[str], seconds: float, gap: float | None, remedy: str = "set pairing:=latest", is_full: bool = False
) -> str:
    """Empty if all is well. `gap` is how far the last detection stamp was ahead of the newest image's; None if zero."""
    images, detections, pairs = counts["images"], counts["detection arrays"], counts["pairs"]
    seen = f"In {seconds:.0f} s: {images} images, {detections} detection arrays, {pairs} pairs."
    if not images and not detections:
        return f"{seen} Neither the camera nor the detector is publishing."
    if not images:
        return f"{seen} The camera is not publishing."
    if not detections:
        return f"{seen} The detector is not publishing."
    if 2 * pairs >= detections - 1 and pairs:
        return ""
    if gap is None:
        return f"{seen} Every detection stamp is zero. Have the detector copy the image header, or {remedy}."
    if images < detections / 2:
        return f"{seen} Most images are lost on the way. Have the camera publish reliably or compressed, or {remedy}."
    late = "raise image_buffer if the detector is that slow, " if gap < -1 else ""
    if late and is_full:
        late = "send compressed or smaller images, as the buffer's 256 MB hold too few seconds of these, "
    return (
        f"{seen} The detection stamps match no image (the last was {gap:+.3f} s from the newest). "
        f"Have the detector copy the image header, {late}or {remedy}."
    )
