"""What is particular to an OWL-ViT checkpoint."""

from ...towers.checkpoint import CONFIG, WEIGHTS, Shape

VOCABULARY, MERGES = "vocab.json", "merges.txt"
FILES, TEXT_PREFIX = (CONFIG, VOCABULARY, MERGES, WEIGHTS), "owlvit.text_"
VISION, TEXT = Shape(768, 3072, 12, 12, 768, 32), Shape(512, 2048, 8, 12, 0, 0)
MEAN, STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)  # CLIP's
