"""Download and convert the default models now, which otherwise happens on their first use."""

from spatial_relations_ros.chain import Models
from spatial_relations_ros.config import read_config

if __name__ == "__main__":
    models = Models(read_config(None, {}))
    print(f"Ready: {models.predictor}, the finder on {models.detector.finder.device}", end=", ")
    print(f"and the checker on {models.detector.checker.tower.device}.")
