"""Ways to apply a case to a control plane and read off the verdict."""
