"""The staged evaluator, routes and scores."""

from .counts import Score
from .details import DetailedScore
from .evaluation import Evaluation, Trace
from .generations import Generation

__all__ = ["DetailedScore", "Evaluation", "Generation", "Score", "Trace"]
