"""The application, its routes, and what every request passes."""
