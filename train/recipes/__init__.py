"""What each step of training sees and minimises."""
