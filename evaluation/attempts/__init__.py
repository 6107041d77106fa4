"""Starting an attempt, drawing its paper, and scoring its submission."""
