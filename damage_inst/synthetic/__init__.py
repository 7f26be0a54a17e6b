"""Drawn concrete with exact labels, for tests, the demo and augmentation."""

from damage_inst.synthetic.scene import Scene, make_scene, write_scenes

__all__ = ["Scene", "make_scene", "write_scenes"]
