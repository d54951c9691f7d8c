"""The staged evaluator, routes and scores."""

from .counts import Score
from .evaluation import Evaluation, Trace
from .generations import Generation

__all__ = ["Evaluation", "Generation", "Score", "Trace"]
