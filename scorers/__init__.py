"""The staged evaluator, routes and scores."""

from .counts import Score
from .details import DetailedScore
from .evaluation import Evaluation
from .generations import Generation
from .traces import Trace

__all__ = ["DetailedScore", "Evaluation", "Generation", "Score", "Trace"]
