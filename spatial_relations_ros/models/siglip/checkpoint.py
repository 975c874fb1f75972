"""What is particular to a SigLIP 2 checkpoint."""

from ..towers.checkpoint import CONFIG, WEIGHTS, Shape

TOKENIZER = "tokenizer.json"
CHECKER_MODEL = "google/siglip2-base-patch16-224"
CHECKER_FOLDER = "checker"  # Within an export of the finder.
FILES, TEXT_PREFIX = (CONFIG, TOKENIZER, WEIGHTS), "text_model."
BASE = Shape(768, 3072, 12, 12, 224, 16)
EPSILON = 1e-6
# It was trained at 224. At this size a crop costs half as much, and is named nearly as well.
CROP_SIDE = 160
