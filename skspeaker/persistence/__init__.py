"""Saving and loading models, without pickle."""

from skspeaker.persistence._archive import load, save
