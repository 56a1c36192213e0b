"""Recipes and their strict loader."""

from configs.loader import load_recipe, save_recipe
from configs.schema import Recipe

__all__ = ["Recipe", "load_recipe", "save_recipe"]
