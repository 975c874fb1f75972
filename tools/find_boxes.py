"""Write labelled photos' records again, with the boxes that the bundled finder gives."""

import argparse
from pathlib import Path

from spatial_relations_ros.core.records import write_records
from spatial_relations_ros.lab.training.found_boxes import with_found_boxes
from spatial_relations_ros.models.store import AnswerStore
from spatial_relations_ros.seeing.opening import DetectorModels
from spatial_relations_ros.seeing.settings import DetectorSettings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("labels", type=Path)
parser.add_argument("images", type=Path)
parser.add_argument("output", type=Path)
parser.add_argument("--cache", type=Path, required=True, help="a folder for the finder's outputs")
options = parser.parse_args()
finder = DetectorModels(DetectorSettings(), AnswerStore(options.cache)).finder
write_records(options.output, with_found_boxes(options.labels, options.images, finder))
