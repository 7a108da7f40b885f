"""The only classes that a model file may hold."""

from functools import cache
from pkgutil import resolve_name

# The name in the file, which never changes -> where the class is today. Imported on first use.
CLASSES: dict[str, str] = {
    "Study": "edutree.study.study:Study",
    "Target": "edutree.checks.target:Target",
    "ColumnSummary": "edutree.prediction.summaries:ColumnSummary",
    "Uncertainty": "edutree.prediction.uncertainty:Uncertainty",
    "Assessment": "edutree.study.assessment:Assessment",
    "Finding": "edutree.checks.findings:Finding",
    "Column": "edutree.encoding:Column",
    "ID3Classifier": "edutree.mining.id3:ID3Classifier",
    "ID3Tree": "edutree.mining.tree:ID3Tree",
    "Coding": "edutree.mining.coding:Coding",
    "ImprovedKMeans": "edutree.mining.kmeans:ImprovedKMeans",
    "Space": "edutree.mining.space:Space",
    "Fences": "edutree.mining.outliers:Fences",
    "AssociationReducer": "edutree.mining.reducer:AssociationReducer",
    "Bins": "edutree.primitives.bins:Bins",
    "Trees": "edutree.primitives.trees:Trees",
    "RandomForestClassifier": "edutree:RandomForestClassifier",
    "RandomForestRegressor": "edutree:RandomForestRegressor",
    "CompletelyRandomForestClassifier": "edutree:CompletelyRandomForestClassifier",
    "CompletelyRandomForestRegressor": "edutree:CompletelyRandomForestRegressor",
    "CascadeClassifier": "edutree:CascadeClassifier",
    "CascadeRegressor": "edutree:CascadeRegressor",
    "DeepForestClassifier": "edutree:DeepForestClassifier",
    "LightXDFClassifier": "edutree:LightXDFClassifier",
    "AdaMDFClassifier": "edutree:AdaMDFClassifier",
    "ADASYN": "edutree:ADASYN",
    "MultiGrainedScanner": "edutree:MultiGrainedScanner",
    "Stack": "edutree.cascade.stack:Stack",
    "Layer": "edutree.cascade.stack:Layer",
    "Blend": "edutree.cascade.blend:Blend",
    "Unbalancing": "edutree.cascade.blend:Unbalancing",
    "Standardiser": "edutree.cascade.standardiser:Standardiser",
    "ForestPredictor": "edutree.cascade.predictors:ForestPredictor",
    "BoosterPredictor": "edutree.cascade.predictors:BoosterPredictor",
    "DensePredictor": "edutree.cascade.predictors:DensePredictor",
    "EstimatorPredictor": "edutree.cascade.predictors:EstimatorPredictor",
    "Scan": "edutree.scanning.scan:Scan",
    "Schema": "edutree.encoding:Schema",
    "Encoder": "edutree.encoding:Encoder",
    "MFNNRegressor": "edutree.neural.mfnn:MFNNRegressor",
    "MFNNFeatures": "edutree.neural.features:Features",
    "MFNNScale": "edutree.neural.features:Scale",
}


@cache
def class_named(name: str) -> type:
    """The class that a model file calls `name`."""
    found: type = resolve_name(CLASSES[name])
    return found


def name_of(cls: type) -> str | None:
    """What a model file calls `cls`, or None if it may not hold one."""
    for name, place in CLASSES.items():
        if place.endswith(f":{cls.__name__}") and class_named(name) is cls:
            return name
    return None
