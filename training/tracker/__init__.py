"""Supervised learning of the neural tracker."""
