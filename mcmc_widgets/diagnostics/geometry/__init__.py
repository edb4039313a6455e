"""Tests for the causes of bad sampling: funnels, pinned effects and symmetries."""
