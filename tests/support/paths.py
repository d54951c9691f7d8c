from pathlib import Path

TESTS = Path(__file__).parents[1]
PROJECT = TESTS.parent
SHARED = PROJECT.parent / "shared"
