"""Pretrained models that turn texts and images into vectors. Only `networks` imports PyTorch."""

from ldlkit.encoders.embedders import ImageEmbedder, TextEmbedder
from ldlkit.encoders.encoder import Encoder as Encoder
from ldlkit.encoders.encoder import choose_encoder as choose_encoder

__all__ = ["ImageEmbedder", "TextEmbedder"]
