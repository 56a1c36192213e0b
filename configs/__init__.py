"""Recipes and their strict loader.

Start at `schema/`, which has every setting and its default. The YAML files are shipped recipes.
"""

from configs.loader import load_recipe, save_recipe
from configs.schema import Recipe

__all__ = ["Recipe", "load_recipe", "save_recipe"]
