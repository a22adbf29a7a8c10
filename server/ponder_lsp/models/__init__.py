"""Every model behind one interface."""
